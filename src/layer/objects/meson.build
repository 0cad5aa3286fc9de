layer_sources += files(
  'command_buffer.c',
  'pipelines.c',
  'render_pass.c',
  'self_dependency.c',
  'spirv.c',
)
