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
  'calibration.c',
  'calibration_work.c',
  'clock_sample.c',
  'device_features.c',
  'host_reads.c',
  'insertions.c',
  'invocations.c',
  'readback.c',
  'recent_frames.c',
  'sample_log.c',
  'stable_clocks.c',
  'timing_capture.c',
  'timing_output.c',
)
layer_sources += custom_target(
  input: 'calibration.comp',
  output: 'calibration.comp.h',
  command: [
    find_program('glslangValidator'),
    ['--quiet', '-V', '--variable-name', 'calibration_comp', '-o', '@OUTPUT@', '@INPUT@'],
  ],
)
