layer_include = include_directories('.')
layer_sources = []

# Each folder may use those before it.
subdir('registry')
layer_deps = [context_dep, control_dep, result_dep, trigger_dep, rewrite_dep, vulkan_headers_dep, xxhash_headers_dep]
subdir('core')
subdir('objects')
subdir('pipelines')
subdir('capture')
subdir('sqtt')
subdir('timing')
subdir('session')
subdir('hooks')

# libdrm can outlive the instance with our hook in it, so the layer is never unloaded.
layer_library = shared_library(
  'VkLayer_sqtt_capture',
  layer_sources,
  include_directories: layer_include,
  dependencies: layer_deps,
  c_args: '-fno-plt', # hooks call the C library for each label
  link_args: '-Wl,-z,nodelete',
  install: true,
)

guardian_program = executable(
  'sqtt-guardian',
  guardian_sources,
  dependencies: guardian_dependencies,
  install: true,
  install_dir: get_option('libdir'),
)
