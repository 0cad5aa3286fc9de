trigger_dep = declare_dependency(
  dependencies: settings_dep,
  link_with: static_library('trigger', 'marks.c', 'triggers.c', dependencies: settings_dep),
)
