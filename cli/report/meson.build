history_sources = files('history.c', 'summary.c')
cli_sources += history_sources
cli_sources += files('job_html.c', 'job_json.c', 'json.c', 'page.c', 'report.c', 'text.c')
