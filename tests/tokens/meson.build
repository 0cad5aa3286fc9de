token_writer_dep = declare_dependency(
  include_directories: '.',
  dependencies: analysis_dep,
  link_with: static_library(
    'token_writer',
    'sample_program.c',
    'token_writer.c',
    dependencies: analysis_dep,
  ),
)

executable('list_instructions', 'list_instructions.c', dependencies: isa_dep)
shared_module('crashing_llvm', 'crashing_llvm.c')
