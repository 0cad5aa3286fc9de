tool_sources += files(
  'amdgpu.c',
  'doctor.c',
  'findings.c',
  'self_test.c',
  'setup.c',
  'vulkan.c',
  'workload.c',
)
tool_sources += custom_target(
  input: 'workload.comp',
  output: 'workload.comp.h',
  command: [
    find_program('glslangValidator'),
    ['--quiet', '-V', '--variable-name', 'workload_comp', '-o', '@OUTPUT@', '@INPUT@'],
  ],
)
tool_dependencies += [libdrm_dep, vulkan_headers_dep, tracer_dep]
