layer_sources += files(
  'anchors.c',
  'backend.c',
  'copy_pool.c',
  'cue.c',
  'gpu_trace.c',
  'probes.c',
  'queue_events.c',
  'rewrite.c',
  'sequencer.c',
  'shader_code.c',
  'shader_collector.c',
  'shader_facts.c',
  'trace_capture.c',
  'trace_file.c',
)
layer_deps += [rgp_dep, winsys_dep]
