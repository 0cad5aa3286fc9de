sqtt_sources = files(
  'chip.c',
  'marker.c',
  'pm4.c',
  'spm_layout.c',
  'spm_packets.c',
  'spm_ring.c',
  'trace.c',
  'trace_registers.c',
)

sqtt_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library('sqtt', sqtt_sources, dependencies: util_dep),
)
