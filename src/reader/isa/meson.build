isa_dependencies = [sqtt_dep, util_dep, dependency('dl')]

isa_dep = declare_dependency(
  dependencies: isa_dependencies,
  link_with: static_library(
    'isa',
    'counters.c',
    'decode.c',
    'disassembler.c',
    dependencies: isa_dependencies,
  ),
)
