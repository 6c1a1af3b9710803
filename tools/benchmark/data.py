"""The keys that redis-benchmark asks for."""

import os

from .client import msets
from .servers import Server

KEYS = 1_000_000
VALUE = "v" * 100
GET = ("GET", "key:__rand_int__")
SET = ("SET", "key:__rand_int__", VALUE)


def key(number: int) -> str:
    return f"key:{number:012}"


def fill(server: Server, keys: int = KEYS) -> None:
    server.client.pipe(msets((key(i), VALUE) for i in range(keys)), depth=20)


def fill_cold(server: Server, megabytes: int) -> int:
    """Leaves that much random data in files alone, in neither the server's memory nor the kernel's. Counts the keys."""
    keys = (megabytes << 20) // (len(key(0)) + len(VALUE))
    server.client.pipe(msets((key(i), os.urandom(len(VALUE))) for i in range(keys)), depth=20)
    server.compact()
    server.stop()
    server.drop_page_cache()
    server.start()
    return keys
