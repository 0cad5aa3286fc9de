layer_sources += files(
  'device.c',
  'entry.c',
  'instance.c',
  'name.c',
  'queue.c',
  'state.c',
  'work.c',
)
