tokens_dependencies = [sqtt_dep]

tokens_dep = declare_dependency(
  dependencies: tokens_dependencies,
  link_with: static_library(
    'tokens',
    'decoder.c',
    'issue_cycles.c',
    'marker_log.c',
    'stream_reach.c',
    'token_detect.c',
    'token_table.c',
    'traced_waves.c',
    dependencies: tokens_dependencies,
  ),
)
