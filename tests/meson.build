cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('fuzz')
subdir('vgpu')
subdir('e2e')
subdir('programs')
