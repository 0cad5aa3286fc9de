layer_sources += files(
  'command_buffer.c',
  'device.c',
  'entry.c',
  'frame_boundary.c',
  'instance.c',
  'name.c',
  'pipeline.c',
  'queue.c',
  'render_pass.c',
  'state.c',
  'untyped.c',
  'work.c',
)
