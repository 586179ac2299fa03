libraries += [
  dependency('libzmq', include_type: 'system'),
  dependency('libczmq', include_type: 'system'),
  dependency('msgpack-c', 'msgpack', include_type: 'system'),
]
sources += files(
  'channel.c',
  'courier.c',
  'curve.c',
  'depot.c',
  'fetcher.c',
  'liaison.c',
  'member.c',
  'message.c',
  'shipper.c',
  'transport.c',
  'worker.c',
)
