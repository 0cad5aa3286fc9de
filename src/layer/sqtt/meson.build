layer_sources += files(
  'anchors.c',
  'backend.c',
  'copy_pool.c',
  'cue.c',
  'gpu_trace.c',
  'probes.c',
  'rewrite.c',
  'sequencer.c',
  'trace_capture.c',
  'trace_file.c',
)
layer_deps += [rgp_dep, winsys_dep]
