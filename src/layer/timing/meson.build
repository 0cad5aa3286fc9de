# What turns logs and timestamps into a file, and needs no device.
timing_row_sources = files(
  'gpu_clock.c',
  'label_path.c',
  'replay.c',
  'row_file.c',
  'row_merger.c',
)

layer_sources += timing_row_sources + files(
  'backend.c',
  'insertions.c',
  'queries.c',
  'query_cache.c',
  'reading.c',
  'scratch.c',
  'stable_clocks.c',
  'timing_capture.c',
)
