shared_module(
  'fake_driver',
  'fake_driver.c',
  include_directories: layer_include,
  dependencies: vulkan_headers_dep,
)
configure_file(input: 'fake_driver.json', output: 'fake_driver.json', copy: true)
