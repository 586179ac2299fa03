libraries += dependency('gmp')
sources += files(
  'decimal.c',
  'decimal_large.c',
  'decimal_order.c',
  'decimal_print.c',
  'decimal_state.c',
  'percentile.c',
)
vector_sources += files('decimal_column.c')
