cli_sources += files('compressor.c', 'output.c', 'part_folder.c', 'result.c', 'write_behind.c')
