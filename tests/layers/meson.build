shared_module(
  'fake_family',
  'fake_family.c',
  include_directories: layer_include,
  dependencies: vulkan_headers_dep,
)
configure_file(input: 'fake_family.json', output: 'fake_family.json', copy: true)
