shaders_sources = files(
  'card_changes.c',
  'cards.c',
  'instruction_tables.c',
  'shader_tables.c',
  'shader_view.c',
  'statistic_table.c',
  'wording.c',
)
