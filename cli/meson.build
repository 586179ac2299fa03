cli_sources = files(
  'crew.c',
  'crew_size.c',
  'feeder.c',
  'inputs.c',
  'janitor.c',
  'job.c',
  'main.c',
  'preview.c',
  'recruits.c',
  'worker.c',
)
subdir('bench')
subdir('hadoop')
subdir('launch')
subdir('output')
subdir('report')
subdir('usage')
