benchmark('copier', executable('bench_copier', 'copier.c', dependencies: rewrite_dep))
benchmark('cpu_log', executable('bench_cpu_log', 'cpu_log.c', dependencies: context_dep))
benchmark(
  'timing_writer',
  executable('bench_timing_writer', 'timing_writer.c', dependencies: timing_rows_dep),
)
benchmark('rgp_writer', executable('bench_rgp_writer', 'rgp_writer.c', dependencies: rgp_dep), timeout: 120)

if get_option('tool')
  make_stream = executable('make_stream', 'make_stream.c', dependencies: token_writer_dep)
  benchmark('decoder', find_program('decoder.py'), args: [tool, make_stream], timeout: 300)
  benchmark('gate', executable('bench_gate', 'gate.c', dependencies: gate_model_dep), timeout: 300)
endif
