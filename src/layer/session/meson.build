layer_sources += files(
  'ending.c',
  'run_summary.c',
  'session.c',
  'survey.c',
)
