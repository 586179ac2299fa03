boot_script = import('fs').read('boot.sh')
configure_file(output: 'boot_script.h', configuration: {
  'BOOT_SCRIPT': '"' + boot_script.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n') + '"',
})
cli_libraries = [dependency('libsodium')]
cli_sources += files(
  'agent.c',
  'dialogue.c',
  'join.c',
  'key.c',
  'launch.c',
  'login.c',
  'remote.c',
  'route.c',
  'self.c',
  'sites.c',
)
install_data('zmr@.service', install_dir: 'lib/systemd/system')
