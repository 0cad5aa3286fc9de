layer_sources += files(
  'capture.c',
  'context_records.c',
  'finish.c',
  'pass_records.c',
  'pipeline_records.c',
  'process.c',
  'requests.c',
  'retry.c',
)
