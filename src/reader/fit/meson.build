fit_dependencies = [util_dep, dependency('lapack'), cc.find_library('m')]

fit_dep = declare_dependency(
  dependencies: fit_dependencies,
  link_with: static_library('fit', 'fit.c', dependencies: fit_dependencies),
)
