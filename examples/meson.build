foreach name : ['index', 'wordcount']
  shared_module(name, name + '.c', name_prefix: '', include_directories: include_directories('../job'))
endforeach
