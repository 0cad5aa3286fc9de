layer_sources += files(
  'capture.c',
  'context_records.c',
  'process.c',
  'requests.c',
)
