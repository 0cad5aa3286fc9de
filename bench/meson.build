benchmark('copier', executable('bench_copier', 'copier.c', dependencies: sqtt_dep))
