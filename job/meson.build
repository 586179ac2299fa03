sources += files(
)
sources += files('filter.c', 'literals.c', 'pattern.c', 'review.c')
sources += files('json_paths.c', 'json_shapes.c', 'json_text.c', 'log_fields.c')
sources += files('preview.c', 'preview_fields.c')
vector_sources += files('format_json.c', 'format_log.c', 'json_parser.c', 'literal_search.c')
libraries += dependency('libpcre2-8', version: '>=10.38')
sources += files('program_spec.c')
subdir('program')
sources += files('spec.c', 'spec_fields.c')
sources += files(
  'decimal.c',
  'decimal_large.c',
  'decimal_order.c',
  'decimal_print.c',
  'decimal_state.c',
)
sources += files('aggregates.c', 'numbers.c', 'percentile.c', 'cells.c', 'rows.c', 'top.c')
sources += files('group.c', 'group_map.c', 'group_reduce.c', 'sort.c')
vector_sources += files('decimal_column.c')
libraries += dependency('gmp')
libraries += dependency('libutf8proc')
sources += files('format.c', 'job.c', 'keys.c', 'lower.c', 'records.c')
vector_sources += files('format_plain.c', 'words.c')
sources += files('csv_columns.c')
vector_sources += files('format_csv.c')
