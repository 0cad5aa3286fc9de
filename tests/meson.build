cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('fuzz')
subdir('e2e')
subdir('programs')
