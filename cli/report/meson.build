history_sources = files('history.c', 'summary.c')
cli_sources += history_sources
cli_sources += files(
  'job_html.c',
  'job_json.c',
  'json.c',
  'monitor.c',
  'page.c',
  'progress.c',
  'report.c',
  'text.c',
)
