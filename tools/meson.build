subdir('cli')

tool = executable('sqtt-capture', 'cli/main.c', dependencies: tool_dep, install: true)

manual = executable('manual', 'cli/manual.c', dependencies: tool_dep)
custom_target(
  output: 'sqtt-capture.1',
  command: [manual, 'man'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
custom_target(
  input: 'cli/completion.bash',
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
