cli_sources += files(
  'history.c',
  'job_html.c',
  'job_json.c',
  'json.c',
  'page.c',
  'report.c',
  'summary.c',
  'text.c',
)
