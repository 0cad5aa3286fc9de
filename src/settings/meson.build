settings_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library(
    'settings',
    'parse.c',
    'program.c',
    'settings.c',
    'table.c',
    dependencies: util_dep,
  ),
)
