layer_sources += files(
  'chain_edit.c',
  'commands.c',
  'device.c',
  'dispatch.c',
  'label_stack.c',
  'object_name.c',
  'pipeline.c',
  'recording.c',
  'registry.c',
  'submission.c',
  'worker.c',
)
