# What needs nothing of the core but its plain data, so that tests can link it alone.
timing_row_sources = files(
  'gpu_clock.c',
  'label_path.c',
  'row_builder.c',
  'row_file.c',
  'row_merger.c',
)
timing_probe_sources = files('queries.c', 'query_cache.c', 'spans.c')
timing_scratch_sources = files('scratch.c')

layer_sources += timing_row_sources + timing_probe_sources + timing_scratch_sources + files(
  'backend.c',
  'device_features.c',
  'host_reads.c',
  'insertions.c',
  'readback.c',
  'stable_clocks.c',
  'timing_capture.c',
)
