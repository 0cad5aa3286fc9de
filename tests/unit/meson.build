winsys_internals_dep = declare_dependency(
  dependencies: winsys_dep,
  include_directories: include_directories('../../src'),
)

ioctl_callers = []
foreach name, flags : {
  'vulkan_radeon_lazy': [[], ['-Wl,-z,lazy']],
  'vulkan_radeon_relro': [[], ['-Wl,-z,now,-z,relro']],
  'vulkan_radeon_no_plt': [['-fno-plt'], ['-Wl,-z,relro']],
  'bystander': [[], []],
}
  ioctl_callers += shared_library(
    name,
    'ioctl_caller.c',
    c_args: ['-DCALLER=' + name, flags[0]],
    link_args: flags[1],
    override_options: ['b_lundef=false'],
  )
endforeach
ioctl_callers_dep = declare_dependency(link_with: ioctl_callers)

stream_model_dep = declare_dependency(
  dependencies: rewrite_dep,
  include_directories: '.',
  link_with: static_library('stream_model', 'stream_model.c', 'stream_samples.c', dependencies: rewrite_dep),
)

label_stack_dep = declare_dependency(
  sources: files('../../src/layer/core/label_stack.c', '../../src/layer/core/object_name.c'),
  include_directories: layer_include,
  dependencies: util_dep,
)
timing_rows_dep = declare_dependency(
  sources: [timing_row_sources, files('../../src/layer/core/commands.c')],
  dependencies: [label_stack_dep, vulkan_headers_dep],
)
spirv_dep = declare_dependency(
  sources: files('../../src/layer/pipelines/spirv.c', '../../src/layer/pipelines/spirv_name.c'),
  include_directories: layer_include,
  dependencies: [util_dep, vulkan_headers_dep, xxhash_headers_dep],
)

shader_collector_dep = declare_dependency(
  sources: files(
    '../../src/layer/capture/pipeline_records.c',
    '../../src/layer/core/object_name.c',
    '../../src/layer/core/pipeline.c',
    '../../src/layer/sqtt/shader_collector.c',
  ),
  include_directories: layer_include,
  dependencies: [context_dep, tracer_dep, vulkan_headers_dep],
)

recording_dep = declare_dependency(
  sources: files(
    '../../src/layer/core/commands.c',
    '../../src/layer/core/held_pipelines.c',
    '../../src/layer/core/object_name.c',
    '../../src/layer/core/pipeline.c',
    '../../src/layer/core/recording.c',
  ),
  include_directories: layer_include,
  dependencies: [util_dep, vulkan_headers_dep],
)

worker_dep = declare_dependency(
  sources: files('../../src/layer/core/worker.c'),
  include_directories: layer_include,
  dependencies: util_dep,
)

# Each entry builds test_<name>.c against the libraries that it names.
unit_tests = {
  'address_map': [winsys_internals_dep],
  'ioctl_hook': [winsys_internals_dep, ioctl_callers_dep],
  'watch': [winsys_dep],
  'counter_samples': [tracer_dep],
  'cpu_log': [context_dep],
  'descriptor': [util_dep],
  'handle_map': [util_dep],
  'worker': [worker_dep],
  'label_stack': [label_stack_dep],
  'message': [util_dep],
  'output': [util_dep],
  'recording': [recording_dep],
  'recycler': [util_dep],
  'spirv': [spirv_dep],
  'catalog': [rgp_dep],
  'shader_collector': [shader_collector_dep],
  'shader_tracker': [rewrite_dep],
  'timing_rows': [timing_rows_dep],
  'timing_scratch': [timing_rows_dep, declare_dependency(sources: timing_scratch_sources)],
  'timing_spans': [timing_rows_dep, declare_dependency(sources: timing_probe_sources), xxhash_headers_dep],
  'triggers': [trigger_dep],
  'trace': [sqtt_dep],
  'stream': [stream_model_dep],
  'settings': [settings_dep],
  'control': [control_dep],
}

if get_option('tool')
  rgp_samples_dep = declare_dependency(
    dependencies: rgp_reader_dep,
    include_directories: '.',
    link_with: static_library('rgp_samples', 'rgp_samples.c', dependencies: rgp_dep),
  )
  gate_model_dep = declare_dependency(
    dependencies: [cmocka_dep, profile_dep],
    include_directories: '.',
    link_with: static_library('gate_model', 'gate_model.c', dependencies: [cmocka_dep, profile_dep]),
  )
  unit_tests += {
    'rgp': [rgp_samples_dep],
    'analysis': [token_writer_dep],
    'compare': [gate_model_dep],
    'decoder': [token_writer_dep],
    'document': [output_dep],
    'fit': [fit_dep],
    'hotspots': [hotspots_dep, token_writer_dep],
    'profile': [profile_dep],
    'real_time': [analysis_dep],
    'self_test': [tool_dep],
    'timing_file': [profile_dep],
  }
endif

# These also run under ThreadSanitizer.
threaded_unit_tests = [
  'analysis',
  'control',
  'cpu_log',
  'handle_map',
  'recycler',
  'worker',
]

foreach name, dependencies : unit_tests
  test(
    name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [cmocka_dep, dependencies]),
    suite: name in threaded_unit_tests ? ['unit', 'threads'] : 'unit',
    timeout: 600, # Only a hang should reach it, however busy the machine is.
  )
endforeach
