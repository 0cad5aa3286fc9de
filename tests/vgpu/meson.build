# It shares nothing with src/, so that a mistake there cannot hide itself here.
shared_library(
  'vgpu',
  'builtins.c',
  'chip.c',
  'context.c',
  'counters.c',
  'job.c',
  'kernel.c',
  'log.c',
  'memory.c',
  'options.c',
  'packets.c',
  'preload.c',
  'processor.c',
  'shader_code.c',
  'shader_path.c',
  'submit.c',
  'survivor.c',
  'syncobj.c',
  'tokens.c',
  'trace_registers.c',
  'tracer.c',
  'work.c',
  c_args: get_option('fuzz') ? ['-fno-sanitize=fuzzer-no-link'] : [], # No fuzzer links it.
  dependencies: [libdrm_dep.partial_dependency(compile_args: true), threads_dep],
)

executable('send_packets', 'send_packets.c', dependencies: libdrm_amdgpu_dep)
