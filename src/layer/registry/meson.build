vulkan_prefix = get_option('vulkan_headers')
if vulkan_prefix == ''
  vulkan_prefix = vulkan_dep.get_variable('prefix')
  vulkan_include = vulkan_dep.partial_dependency(compile_args: true, includes: true)
else
  # Only these two folders are wanted: the prefix may also hold another libc's headers.
  links = meson.current_build_dir() / 'include'
  run_command('mkdir', '-p', links, check: true)
  foreach folder : ['vulkan', 'vk_video']
    run_command('ln', '-sfn', vulkan_prefix / 'include' / folder, links / folder, check: true)
  endforeach
  vulkan_include = declare_dependency(compile_args: '-I' + links)
endif
vulkan_registry = files(vulkan_prefix / 'share/vulkan/registry/vk.xml')

registry_headers = custom_target(
  input: [vulkan_registry, 'commands.txt'],
  output: ['command_lists.h', 'structure_list.h'],
  command: [find_program('generate.py'), '@INPUT@', '@OUTPUT@'],
)

vulkan_headers_dep = declare_dependency(
  sources: registry_headers,
  include_directories: layer_include,
  dependencies: vulkan_include,
)

layer_sources += files('newer_checks.c')
