tool_sources += files(
  'amdgpu.c',
  'archive.c',
  'check_figures.c',
  'check_radv.c',
  'check_work.c',
  'clock_level.c',
  'doctor.c',
  'findings.c',
  'radv_run.c',
  'redact.c',
  'self_test.c',
  'setup.c',
  'steps.c',
  'vulkan.c',
  'workload.c',
  'workload_objects.c',
)
foreach shader : ['copy.comp', 'dispatch.comp', 'draw.frag', 'draw.vert', 'loop.comp']
  tool_sources += custom_target(
    input: shader,
    output: shader + '.h',
    command: [
      find_program('glslangValidator'),
      ['--quiet', '-V', '--variable-name', shader.underscorify(), '-o', '@OUTPUT@', '@INPUT@'],
    ],
  )
endforeach
tool_dependencies += [libdrm_dep, vulkan_headers_dep, tracer_dep, dependency('zlib')]
