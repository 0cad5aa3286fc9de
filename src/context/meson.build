context_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library(
    'context',
    ['cpu_log.c', 'cpu_records.c', 'format.c', 'writer.c'],
    dependencies: util_dep,
  ),
)
