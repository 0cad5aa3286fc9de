# cmocka 2 deprecates assertions whose replacements Debian 12's lacks.
cmocka_dep = declare_dependency(
  dependencies: dependency('cmocka'),
  compile_args: '-DCMOCKA_DISABLE_DEPRECATION_WARNINGS',
)

if get_option('tool')
  subdir('tokens')
endif
subdir('unit')
subdir('fuzz')
subdir('vgpu')
subdir('e2e')
subdir('programs')
subdir('layers')
