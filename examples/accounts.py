"""redis-py: a long pipeline, a transfer under WATCH, and a lock. Usage: python3 accounts.py [port]"""

import sys

import redis

client = redis.Redis("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 6379)

# All of a pipeline is sent before any reply is read.
deposits = client.pipeline(transaction=False)
for number in range(20_000):
    deposits.incr(f"balance:{number % 2}")
assert deposits.execute()[-1] == 10_000


def transfer(pipe):
    amount = int(pipe.get("balance:0")) // 2
    pipe.multi()
    pipe.decrby("balance:0", amount)
    pipe.incrby("balance:1", amount)


assert client.transaction(transfer, "balance:0") == [5_000, 15_000]

with client.lock("audit", timeout=60):
    assert not client.lock("audit").acquire(blocking=False)
assert not client.exists("audit")
