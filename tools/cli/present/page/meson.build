page_html = custom_target(
  input: 'page.html',
  output: 'page.html.inc',
  depend_files: ['capture.js', 'main.js', 'page.css', 'tables.js', 'timeline.js'],
  command: [find_program('embed.py'), '@INPUT@'],
  capture: true,
)
