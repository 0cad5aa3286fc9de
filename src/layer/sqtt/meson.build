layer_sources += files(
  'anchors.c',
  'backend.c',
  'call_log.c',
  'counter_saver.c',
  'guard.c',
  'sentinel.c',
  'probes.c',
  'queue_events.c',
  'rewrite.c',
  'sequencer.c',
  'shader_collector.c',
  'trace_capture.c',
  'trace_file.c',
  'warm_memory.c',
)
layer_deps += [guardian_dep, tracer_dep]
