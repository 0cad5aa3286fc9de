util_dep = declare_dependency(
  include_directories: project_include,
  dependencies: threads_dep,
  link_with: static_library(
    'util',
    'array.c',
    'descriptor.c',
    'handle_map.c',
    'io.c',
    'message.c',
    'path.c',
    'progress.c',
    'thread.c',
    'output.c',
    'utf8.c',
    include_directories: project_include,
    dependencies: xxhash_headers_dep,
  ),
)
