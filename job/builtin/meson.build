sources += files(
  'aggregates.c',
  'cells.c',
  'filter.c',
  'group.c',
  'group_map.c',
  'group_reduce.c',
  'keys.c',
  'lower.c',
  'numbers.c',
  'preview.c',
  'preview_fields.c',
  'records.c',
  'rows.c',
  'sort.c',
  'top.c',
)
vector_sources += files('words.c')
