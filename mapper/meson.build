sources += files('mapper.c')
