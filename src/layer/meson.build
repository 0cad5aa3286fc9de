layer_include = include_directories('.')
layer_deps = [control_dep, trigger_dep, sqtt_dep, vulkan_headers_dep, xxhash_headers_dep]
layer_sources = files(
  'capture.c',
  'chain_edit.c',
  'command_buffer.c',
  'commands.c',
  'device.c',
  'dispatch.c',
  'ending.c',
  'entry.c',
  'hooks_device.c',
  'hooks_instance.c',
  'hooks_name.c',
  'hooks_queue.c',
  'hooks_state.c',
  'hooks_work.c',
  'label_stack.c',
  'object_name.c',
  'pipeline.c',
  'pipelines.c',
  'process.c',
  'recording.c',
  'registry.c',
  'render_pass.c',
  'requests.c',
  'run_summary.c',
  'self_dependency.c',
  'session.c',
  'spirv.c',
  'submission.c',
  'writer.c',
)

subdir('sqtt')
subdir('timing')

# libdrm can outlive the instance with our hook in it, so the layer is never unloaded.
layer_library = shared_library(
  'VkLayer_sqtt_capture',
  layer_sources,
  include_directories: layer_include,
  dependencies: layer_deps,
  link_args: '-Wl,-z,nodelete',
  install: true,
)
