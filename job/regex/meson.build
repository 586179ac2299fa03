libraries += dependency('libpcre2-8', version: '>=10.38')
sources += files('literals.c', 'pattern.c')
vector_sources += files('literal_search.c')
