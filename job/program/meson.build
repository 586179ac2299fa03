sources += files(
  'key_ranges.c',
)
