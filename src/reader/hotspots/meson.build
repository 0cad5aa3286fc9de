hotspots_dependencies = [analysis_dep, isa_dep]

hotspots_dep = declare_dependency(
  dependencies: hotspots_dependencies,
  link_with: static_library(
    'hotspots',
    'annotate.c',
    'code_file.c',
    'hotspots.c',
    'match.c',
    'shader_map.c',
    'walk.c',
    'wave_limit.c',
    dependencies: hotspots_dependencies,
  ),
)
