sources += files('reducer.c')
