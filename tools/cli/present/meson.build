subdir('page')

present_sources = [
  page_html,
  files(
    'cells.c',
    'columns.c',
    'page.c',
    'perfetto.c',
    'view.c',
  ),
]
