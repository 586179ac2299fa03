cli_sources = files(
  'main.c',
)
cli_sources += files('arguments.c', 'flags.c', 'help.c', 'monitor.c', 'options.c', 'progress.c')
cli_sources += files(
  'crew.c',
  'crew_size.c',
  'feeder.c',
  'janitor.c',
  'job.c',
  'output.c',
  'part_folder.c',
  'preview.c',
  'result.c',
  'worker.c',
  'write_behind.c',
)
subdir('bench')
subdir('launch')
subdir('report')
cli_sources += files(
  'compressor.c',
  'hadoop_command.c',
  'hadoop_job.c',
  'hadoop_properties.c',
  'streaming.c',
)
