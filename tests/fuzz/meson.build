# Each entry builds fuzz_<name>.c against its libraries; the test is a short run from a fixed seed.
# For a long one, run the program itself: build/tests/fuzz/fuzz_<name> -max_total_time=600
fuzz_targets = {
  'stream': {'dependencies': [stream_model_dep], 'runs': 5000},
}

if get_option('tool')
  fuzz_targets += {'timing_file': {'dependencies': [tool_dep], 'runs': 10000}}
  fuzz_targets += {
    'code_object': {'dependencies': [rgp_samples_dep], 'runs': 50000},
    'container': {'dependencies': [rgp_samples_dep], 'runs': 50000},
  }
  # It runs whole commands, so their output and messages are turned off.
  fuzz_targets += {
    'context_file': {
      'dependencies': [tool_dep, token_writer_dep],
      'runs': 150,
      'args': ['-close_fd_mask=3', '-print_funcs=0'],
    },
  }
  fuzz_targets += {'tokens': {'dependencies': [token_writer_dep], 'runs': 1500}}
  fuzz_targets += {'hotspots': {'dependencies': [hotspots_dep, token_writer_dep], 'runs': 1000}}
endif

foreach name, target : fuzz_targets
  source = 'fuzz_@0@.c'.format(name)
  if get_option('fuzz')
    test(
      name,
      executable(
        'fuzz_' + name,
        source,
        'fuzz.c',
        dependencies: [util_dep, target['dependencies']],
        link_args: ['-fsanitize=fuzzer', '-static-libsan'],
      ),
      args: ['-seed=1', '-runs=@0@'.format(target['runs']), '-verbosity=0', target.get('args', [])],
      suite: 'fuzz',
      timeout: 120,
    )
  else
    # Only compiled, so that every build and the linter see it.
    static_library('fuzz_' + name, source, 'fuzz.c', dependencies: [util_dep, target['dependencies']])
  endif
endforeach
