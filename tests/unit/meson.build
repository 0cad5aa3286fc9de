# Each entry builds test_<name>.c against the libraries that it names.
unit_tests = {
  'message': [util_dep],
}

if get_option('tool')
  unit_tests += {
    'document': [output_dep],
  }
endif

foreach name, dependencies : unit_tests
  test(
    name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [cmocka_dep, dependencies]),
    suite: 'unit',
  )
endforeach
