output_dep = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: [context_dep, util_dep, json_dep],
  link_with: static_library(
    'output',
    'destination.c',
    'document.c',
    'text.c',
    include_directories: include_directories('..'),
    dependencies: [context_dep, util_dep, json_dep],
  ),
)
