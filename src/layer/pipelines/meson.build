layer_sources += files(
  'binaries.c',
  'create_info.c',
  'creation.c',
  'executables.c',
  'identity.c',
  'modules.c',
  'pipelines.c',
  'ray_groups.c',
  'shader_objects.c',
  'spirv.c',
  'spirv_name.c',
)
