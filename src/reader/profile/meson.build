profile_dependencies = [
  analysis_dep,
  context_dep,
  json_dep,
  settings_dep,
  xxhash_headers_dep,
  cc.find_library('csv', has_headers: 'csv.h'),
  cc.find_library('m'),
]

profile_dep = declare_dependency(
  dependencies: profile_dependencies,
  link_with: static_library(
    'profile',
    'busy.c',
    'compare.c',
    'context.c',
    'decimal.c',
    'names.c',
    'open.c',
    'order.c',
    'profile.c',
    'records.c',
    'summary.c',
    'timing.c',
    'timing_row.c',
    'trace.c',
    dependencies: profile_dependencies,
  ),
)
