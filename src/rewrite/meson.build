rewrite_dependencies = [sqtt_dep]

rewrite_dep = declare_dependency(
  dependencies: rewrite_dependencies,
  link_with: static_library(
    'rewrite',
    'attribution.c',
    'copier.c',
    'flush.c',
    'ib_writer.c',
    'marking.c',
    'packets.c',
    'shader_tracker.c',
    'stream.c',
    dependencies: rewrite_dependencies,
  ),
)
