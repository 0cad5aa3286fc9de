# Each entry runs test_<name>.py. The long ones come first, so that none is left to run alone.
e2e_tests = [
  'signal_exit',
  'page',
  'doctor',
  'install',
  'coexistence',
  'hitches',
  'markers',
  'same_events',
  'timing',
  'timing_executions',
  'trace',
  'triggers',
  'waiting',

  'command_list',
  'context',
  'counter_views',
  'counters',
  'cpu_side',
  'diff',
  'export',
  'frames',
  'guardian',
  'harness',
  'hotspots',
  'hotspots_hardware',
  'info',
  'instruction_lengths',
  'kernel_rules',
  'live',
  'manual',
  'overflow',
  'passes',
  'pipeline_records',
  'pipelines',
  'queue_events',
  'random_programs',
  'report',
  'requested_work',
  'same_report',
  'same_trace',
  'shader_cards',
  'shaders',
  'timing_correction',
  'trace_faults',
  'true_time',
  'valid_programs',
  'vgpu',
  'vkscript',
  'wrapper',
]

if get_option('b_sanitize').contains('address')
  e2e_tests += 'leaks'
endif

# These also run under ThreadSanitizer.
threaded_e2e_tests = [
  'queue_events',
  'coexistence',
  'random_programs',
  'timing_executions',
  'triggers',
  'live',
  'trace',
  'vgpu',
]

# These compare us with RADV, and are also run on Debian unstable's.
radv_e2e_tests = ['markers', 'queue_events', 'same_events', 'same_report', 'same_trace', 'shaders']

python = find_program('python3')
foreach name : e2e_tests
  suites = ['e2e']
  suites += name in threaded_e2e_tests ? ['threads'] : []
  suites += name in radv_e2e_tests ? ['radv'] : []
  test(
    name,
    python,
    args: [files('tap.py'), 'test_' + name],
    env: {'SQTT_TEST_BUILD': meson.project_build_root()},
    protocol: 'tap',
    suite: suites,
    timeout: 600,
  )
endforeach
