"""The keys and values that most suites share."""

import random

from .client import msets
from .servers import Server

KEYS = 1_000_000
VALUE_BYTES = 100
GET = "GET key:{k:12}"
SET = "SET key:{k:12} {v:100}"
SCRIPT = "return redis.call('INCR', KEYS[1])"


def key(number: int) -> str:
    return f"key:{number:012}"


def value() -> bytes:
    return random.randbytes(VALUE_BYTES)


def fill(server: Server, keys: int = KEYS) -> None:
    server.client.pipe(msets((key(i), value()) for i in range(keys)), depth=20)
