analysis_libraries = [rgp_reader_dep, tokens_dep, cc.find_library('m')]

analysis_dep = declare_dependency(
  dependencies: analysis_libraries,
  link_with: static_library(
    'analysis',
    'analysis.c',
    'defects.c',
    'engine.c',
    'events.c',
    'merge.c',
    'occupancy.c',
    'pipe.c',
    'real_time.c',
    'threads.c',
    'work.c',
    dependencies: analysis_libraries,
  ),
)
