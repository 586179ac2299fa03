subdir('unit')
subdir('fuzz')
subdir('sim')

# The tests build this themselves, in several forms. It stands here for the linters.
shared_module('probe', 'e2e/jobs/probe.c', include_directories: '../job', build_by_default: false)
