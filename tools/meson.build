subdir('output')

tool_sources = files(
  'arguments.c',
  'commands.c',
  'help.c',
  'info.c',
  'info_lists.c',
)
tool_dependencies = [
  analysis_dep,
  control_dep,
  output_dep,
  settings_dep,
]

# Everything but main(), which the manual's generator and the tests link too.
tool_dep = declare_dependency(
  include_directories: '.',
  dependencies: tool_dependencies,
  link_with: static_library('tool', tool_sources, dependencies: tool_dependencies),
)

tool = executable('sqtt-capture', 'main.c', dependencies: tool_dep, install: true)
