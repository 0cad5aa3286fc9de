cmocka_dep = dependency('cmocka')

subdir('unit')
