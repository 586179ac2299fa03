cli_sources = files(
  'main.c',
)
cli_sources += files('arguments.c', 'flags.c', 'help.c', 'monitor.c', 'options.c', 'progress.c')
