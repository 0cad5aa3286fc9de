layer_sources += files(
  'command_buffer.c',
  'pipelines.c',
  'pipelines/binaries.c',
  'pipelines/create_info.c',
  'pipelines/creation.c',
  'pipelines/identity.c',
  'pipelines/modules.c',
  'pipelines/ray_groups.c',
  'pipelines/shader_objects.c',
  'render_pass.c',
  'self_dependency.c',
  'spirv.c',
)
