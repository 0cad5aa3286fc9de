layer_sources += files(
  'capture.c',
  'process.c',
  'requests.c',
)
