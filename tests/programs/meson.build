glslang = find_program('glslangValidator')
spirv_header = generator(
  glslang,
  output: '@PLAINNAME@.h',
  depfile: '@PLAINNAME@.d',
  arguments: [
    '--quiet',
    '--target-env', 'vulkan1.2',
    '--depfile', '@DEPFILE@',
    '@EXTRA_ARGS@',
    '-o', '@OUTPUT@',
    '@INPUT@',
  ],
)

# shaders/a.b becomes the array a_b in a.b.h.
vkscript_shaders = []
foreach shader : [
  'attribute.vert',
  'memory.comp',
  'ray.rahit',
  'ray.rcall',
  'ray.rchit',
  'ray.rgen',
  'ray.rmiss',
  'triangle.geom',
  'triangle.mesh',
  'triangle.task',
  'triangle.tesc',
  'triangle.tese',
  'triangle.vert',
  'work.comp',
  'work.frag',
]
  vkscript_shaders += spirv_header.process(
    'shaders' / shader,
    extra_args: ['--variable-name', shader.underscorify()],
  )
endforeach

# work.comp again, with each kind of debug information.
foreach name, flag : {'work_debug': '-g', 'work_nonsemantic': '-gV'}
  vkscript_shaders += custom_target(
    input: 'shaders/work.comp',
    output: name + '.h',
    depend_files: 'shaders/work.glsl',
    command: [
      glslang, '--quiet', '--target-env', 'vulkan1.2', flag,
      '--variable-name', name, '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
endforeach

vkscript_dependencies = [util_dep, vulkan_dep, dependency('xcb')]
vkscript = executable(
  'vkscript',
  'device_variants.c',
  'gpu.c',
  'pipelines.c',
  'resources.c',
  'script.c',
  'window.c',
  'words_buffers.c',
  'words_caches.c',
  'words_device.c',
  'words_files.c',
  'words_future.c',
  'words_generated.c',
  'words_mesh.c',
  'words_memory.c',
  'words_process.c',
  'words_queues.c',
  'words_rays.c',
  'words_stages.c',
  'words_targets.c',
  'words_work.c',
  vkscript_shaders,
  c_args: ['-fPIC', '-fvisibility=default'],
  include_directories: layer_include,
  dependencies: vkscript_dependencies,
)

# The same program as a module that `reload` can unload, along with the Vulkan loader.
shared_module(
  'vkscript',
  objects: vkscript.extract_all_objects(recursive: false),
  dependencies: vkscript_dependencies,
)
executable('reload', 'reload.c', dependencies: dependency('dl'))

if get_option('tool')
  executable('print_counters', 'print_counters.c', dependencies: profile_dep)
endif
