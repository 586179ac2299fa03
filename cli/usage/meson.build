cli_sources += files('arguments.c', 'flags.c', 'help.c', 'options.c')
