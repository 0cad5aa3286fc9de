subdir('output')
subdir('present')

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
  'help.c',
  'info.c',
  'info_lists.c',
  'launch/child.c',
  'launch/environment.c',
  'launch/journal_file.c',
  'launch/manifests.c',
  'launch/variables.c',
  'run.c',
  'trigger.c',
)
tool_dependencies = [
  analysis_dep,
  control_dep,
  output_dep,
  profile_dep,
  settings_dep,
]

subdir('doctor')

# Everything but main(), which the manual's generator and the tests link too.
tool_dep = declare_dependency(
  include_directories: '.',
  dependencies: tool_dependencies,
  link_with: static_library('tool', tool_sources, present_sources, dependencies: tool_dependencies),
)

tool = executable('sqtt-capture', 'main.c', dependencies: tool_dep, install: true)

manual = executable('manual', 'manual.c', dependencies: tool_dep)
custom_target(
  output: 'sqtt-capture.1',
  command: [manual, 'man'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
custom_target(
  input: 'completion.bash',
  output: 'sqtt-capture.bash',
  command: [manual, 'bash', '@INPUT@'],
  capture: true,
  install: true,
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
settings_page = custom_target(
  output: 'settings.md',
  command: [manual, 'settings'],
  capture: true,
  build_by_default: true,
)
run_target('update-docs', command: ['cp', settings_page, meson.project_source_root() / 'docs'])
