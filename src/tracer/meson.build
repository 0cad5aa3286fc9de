tracer_dependencies = [result_dep, rewrite_dep, rgp_dep, tokens_dep, winsys_dep, xxhash_headers_dep]

tracer_dep = declare_dependency(
  dependencies: tracer_dependencies,
  link_with: static_library(
    'tracer',
    'copy_pool.c',
    'counter_ring.c',
    'explain.c',
    'gpu_trace.c',
    'queue_times.c',
    'radv_capture.c',
    'shader_code.c',
    'shader_facts.c',
    'shader_journal.c',
    'shader_resolver.c',
    'trace_size.c',
    'transfer.c',
    dependencies: tracer_dependencies,
  ),
)
