cmocka_dep = dependency('cmocka')

subdir('unit')
subdir('e2e')
subdir('programs')
