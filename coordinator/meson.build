sources += files(
  'commit.c',
  'coordinator.c',
  'dispatch.c',
  'intake.c',
  'roster.c',
  'scheduler.c',
)
