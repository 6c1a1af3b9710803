# nutcracker --conf-file nutcracker.yml --stats-addr 127.0.0.1
shards:
  listen: 127.0.0.1:22121
  redis: true
  hash: murmur
  distribution: ketama
  hash_tag: "{}"
  # These are the only copies of their keys, so a server that is down must not have its keys sent elsewhere.
  auto_eject_hosts: false
  servers:
    - 127.0.0.1:6381:1 first
    - 127.0.0.1:6382:1 second
    - 127.0.0.1:6383:1 third
