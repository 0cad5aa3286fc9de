subdir('page')

present_sources = [
  page_html,
  files(
    'answer.c',
    'cells.c',
    'columns.c',
    'cpu_tables.c',
    'page.c',
    'perfetto.c',
  'pipeline_text.c',
    'totals.c',
    'view.c',
  ),
]
