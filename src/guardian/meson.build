guardian_dependencies = [context_dep, control_dep, dependency('dl'), tracer_dep]

# The layer's side.
guardian_dep = declare_dependency(
  dependencies: guardian_dependencies,
  link_with: static_library(
    'guardian',
    'guardian.c',
    'launch.c',
    dependencies: guardian_dependencies,
  ),
)

# src/layer builds the program, which must lie beside the layer's library.
guardian_sources = files('main.c', 'rescue.c', 'save.c')
