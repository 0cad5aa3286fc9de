winsys_dependencies = [sqtt_dep, libdrm_dep, libdrm_amdgpu_dep]

winsys_dep = declare_dependency(
  dependencies: winsys_dependencies,
  link_with: static_library(
    'winsys',
    'address_map.c',
    'buffer.c',
    'device.c',
    'identify.c',
    'imports.c',
    'ioctl_hook.c',
    'job.c',
    'keepalive.c',
    'mapping.c',
    'pstate.c',
    'tracer.c',
    'uncached.c',
    'watch.c',
    dependencies: winsys_dependencies,
  ),
)
