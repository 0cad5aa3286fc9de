subdir('page')

present_sources = [
  page_html,
  files(
    'cells.c',
    'columns.c',
    'diff.c',
    'export.c',
    'input.c',
    'page.c',
    'perfetto.c',
    'report.c',
    'view.c',
  ),
]
