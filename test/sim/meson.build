simulator = static_library('simulator', 'faults.c', 'job.c', 'process.c', 'sim.c',
  dependencies: engine,
)
sim = executable('sim', 'main.c', link_with: simulator, dependencies: engine)
test('sim', sim, args: ['1', '2000'], timeout: 300)

test('scenarios',
  executable('scenarios', 'scenarios.c', link_with: simulator, dependencies: test_libraries),
  protocol: 'tap',
  env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
)

# The simulator must notice when a check is taken out. Each copy stands in for the engine's file.
mutations = {
  'generation': ['coordinator/scheduler.c', 'news->generation != scheduler->generation'],
  'commit': ['coordinator/commit.c', 'repeats_a_commit(scheduler, shipment)'],
}
foreach name, mutation : mutations
  mutated = custom_target(
    input: meson.project_source_root() / mutation[0],
    output: 'without_' + name + '_check.c',
    command: ['sed', 's/if (@0@)/if ((void)(@0@), false)/'.format(mutation[1]), '@INPUT@'],
    capture: true,
  )
  test('sim without the @0@ check'.format(name),
    executable('sim_without_' + name, 'main.c', mutated, link_with: simulator, dependencies: engine),
    args: ['--catch', '1', '20000'],
    timeout: 300,
  )
endforeach
