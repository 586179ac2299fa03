libraries += cc.find_library('m')
sources += files(
  'aggregate_reducer.c',
  'bundle_create.c',
  'bundle_extract.c',
  'child.c',
  'command.c',
  'failure.c',
  'framing.c',
  'key_ranges.c',
  'line_table.c',
  'object.c',
  'object_reducer.c',
  'output_lines.c',
  'pair_table.c',
  'program_spec.c',
  'reporter.c',
  'run_job.c',
  'run_mapper.c',
  'shell.c',
  'stretches.c',
  'workspace.c',
)
vector_sources += files('scanner.c')
