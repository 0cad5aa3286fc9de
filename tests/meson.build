cmocka_dep = dependency('cmocka')

if get_option('tool')
  subdir('tokens')
endif
subdir('unit')
subdir('fuzz')
subdir('vgpu')
subdir('e2e')
subdir('programs')
subdir('layers')
