context_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library('context', 'format.c', 'writer.c', dependencies: util_dep),
)
