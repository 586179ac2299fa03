executable('generate', 'generate.c',
  include_directories: include_directories('..'),
  dependencies: cc.find_library('m'),
  build_by_default: get_option('tests'),
)
