control_dependencies = [
  settings_dep,
  dependency('dl'),
  dependency('xcb').partial_dependency(compile_args: true, includes: true),
]

control_dep = declare_dependency(
  dependencies: control_dependencies,
  link_with: static_library(
    'control',
    'journal.c',
    'keyboard.c',
    'listener.c',
    'remote.c',
    'server.c',
    'trigger_file.c',
    dependencies: control_dependencies,
  ),
)
