layer_sources += files(
  'command_buffer.c',
  'describe_pass.c',
  'label_filter.c',
  'render_pass.c',
  'self_dependency.c',
  'targets.c',
)
