shaders_sources = files(
  'instruction_tables.c',
  'shader_tables.c',
  'shader_view.c',
  'wording.c',
)
