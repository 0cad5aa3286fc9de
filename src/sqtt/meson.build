sqtt_sources = files(
  'blame.c',
  'chip.c',
  'copier.c',
  'decoder.c',
  'flush.c',
  'ib_writer.c',
  'marker.c',
  'marking.c',
  'packets.c',
  'pm4.c',
  'shader_tracker.c',
  'stream.c',
  'token_detect.c',
  'token_table.c',
  'trace.c',
  'trace_registers.c',
)

sqtt_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library('sqtt', sqtt_sources, dependencies: util_dep),
)
