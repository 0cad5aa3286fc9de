benchmark('copier', executable('bench_copier', 'copier.c', dependencies: sqtt_dep))
benchmark(
  'timing_writer',
  executable('bench_timing_writer', 'timing_writer.c', dependencies: timing_rows_dep),
)

if get_option('tool')
  benchmark('decoder', find_program('decoder.py'), args: tool, timeout: 300)
endif
