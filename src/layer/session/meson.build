layer_sources += files(
  'ending.c',
  'frame_log.c',
  'run_summary.c',
  'session.c',
  'survey.c',
)
