"""redis-py's cluster client, at work until it is sent SIGTERM. Usage: python3 cluster.py [port]"""

import itertools
import signal
import sys
import threading

import redis

client = redis.RedisCluster("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 7000)
stopped = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopped.set())

for count in itertools.count(1):
    assert [client.incr(f"{{{tag}}}redis-py") for tag in "abcd"] == [count] * 4
    if stopped.wait(0.01):
        break
assert len(client.keys("*redis-py", target_nodes=client.PRIMARIES)) == 4
