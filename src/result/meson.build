result_dep = declare_dependency(
  dependencies: util_dep,
  link_with: static_library(
    'result',
    'file_name.c',
    'overflow.c',
    'wording.c',
    dependencies: util_dep,
  ),
)
