# The packer is all in headers, so the layer links no msgpack library.
msgpack_dep = dependency('msgpack-c', 'msgpack', include_type: 'system')

rgp_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library(
    'rgp',
    'catalog.c',
    'code_object_writer.c',
    'contents.c',
    'counter_writer.c',
    'counters.c',
    'machine.c',
    'sink.c',
    'writer.c',
    dependencies: [
      util_dep,
      msgpack_dep.partial_dependency(compile_args: true, includes: true),
      xxhash_headers_dep,
    ],
  ),
)

if get_option('tool')
  rgp_reader_libraries = [rgp_dep, msgpack_dep, dependency('libelf')]
  rgp_reader_dep = declare_dependency(
    dependencies: rgp_reader_libraries,
    link_with: static_library(
      'rgp_reader',
      'code_object_reader.c',
      'counter_reader.c',
      'reader.c',
      dependencies: rgp_reader_libraries,
    ),
  )
endif
