subdir('output')
subdir('present')
subdir('present/shaders')

configure_file(
  input: 'layout.h.in',
  output: 'layout.h',
  configuration: {
    'manifest_name': manifest_name,
    'installed_data': run_command(
      relative_path,
      get_option('prefix') / get_option('bindir'),
      get_option('prefix') / get_option('datadir'),
      check: true,
    ).stdout().strip(),
  },
)

tool_sources = files(
  'arguments.c',
  'commands.c',
  'diff.c',
  'export.c',
  'help.c',
  'info.c',
  'info_lists.c',
  'input.c',
  'launch/child.c',
  'launch/environment.c',
  'launch/journal_file.c',
  'launch/group_witness.c',
  'launch/manifests.c',
  'launch/summary.c',
  'launch/variables.c',
  'report.c',
  'run.c',
  'selection.c',
  'trigger.c',
)
tool_dependencies = [
  analysis_dep,
  control_dep,
  hotspots_dep,
  output_dep,
  profile_dep,
  result_dep,
  settings_dep,
]

subdir('doctor')

# Everything but main(), which the manual's generator and the tests link too.
tool_dep = declare_dependency(
  include_directories: '.',
  dependencies: tool_dependencies,
  link_with: static_library(
    'tool',
    tool_sources,
    present_sources,
    shaders_sources,
    dependencies: tool_dependencies,
  ),
)
