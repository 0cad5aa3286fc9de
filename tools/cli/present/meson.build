subdir('page')

present_sources = [
  page_html,
  files(
    'answer.c',
    'cells.c',
    'columns.c',
    'counters.c',
    'cpu_tables.c',
    'frame_spans.c',
    'page.c',
    'page_timeline.c',
    'perfetto.c',
    'pipeline_text.c',
    'totals.c',
    'trace_events.c',
    'view.c',
  ),
]
