output_dep = declare_dependency(
  include_directories: include_directories('..'),
  dependencies: [util_dep, json_dep],
  link_with: static_library(
    'output',
    'destination.c',
    'document.c',
    'text.c',
    include_directories: include_directories('..'),
    dependencies: [util_dep, json_dep],
  ),
)
