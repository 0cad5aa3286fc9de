# Each entry runs test_<name>.py.
e2e_tests = [
  'signal_exit', # first, as it mostly waits
  'coexistence',
  'command_list',
  'context',
  'cpu_side',
  'diff',
  'export',
  'frames',
  'harness',
  'hotspots',
  'hitches',
  'hotspots_hardware',
  'instruction_lengths',
  'markers',
  'triggers',
  'info',
  'page',
  'passes',
  'pipeline_records',
  'pipelines',
  'random_programs',
  'report',
  'timing',
  'timing_correction',
  'timing_executions',
  'trace',
  'trace_faults',
  'true_time',
  'counters',
  'counter_views',
  'overflow',
  'kernel_rules',
  'guardian',
  'requested_work',
  'same_events',
  'same_report',
  'queue_events',
  'shader_cards',
  'shaders',
  'doctor',
  'same_trace',
  'install',
  'live',
  'manual',
  'valid_programs',
  'waiting',
  'wrapper',
  'vgpu',
  'vkscript',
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
