libraries += [
  dependency('libisal'),
  dependency('libzstd'),
  dependency('liblzma'),
  cc.find_library('bz2', has_headers: ['bzlib.h']),
]
sources += files(
  'boundary.c',
  'codec.c',
  'csv.c',
  'csv_kind.c',
  'csv_shape.c',
  'file_set.c',
  'layout.c',
  'piece.c',
  'planner.c',
  'reader.c',
  'rules.c',
  'source.c',
  'spool.c',
  'tasks.c',
  'walk.c',
  'window.c',
  'wrapper.c',
)
vector_sources += files('line_endings.c')
