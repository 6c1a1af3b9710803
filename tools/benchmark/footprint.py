"""bytes on disk for each type, and resident memory for many keys"""

import argparse
import random
from typing import Callable

from .client import Command, batches, msets
from .report import print_table
from .servers import Server

ELEMENTS = 100_000
MEMORY_MB = 256


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keys", type=int, default=10_000_000, help=f"to load under maxmemory {MEMORY_MB}mb")


def word() -> bytes:
    return random.randbytes(16)


ADDERS: dict[str, Callable[[int], Command]] = {
    "String: key and value": lambda i: ("SET", word(), word()),
    "Hash: field and value": lambda i: ("HSET", "key", word(), word()),
    "Hashes of 10 fields": lambda i: ("HSET", i // 10, word(), word()),
    "List: element": lambda i: ("RPUSH", "key", word()),
    "Set: member": lambda i: ("SADD", "key", word()),
    "Sorted set: member and score": lambda i: ("ZADD", "key", random.randrange(10**9), word()),
    "Stream: entry of one field": lambda i: ("XADD", "key", "*", "field", word()),
}


def bytes_per_element(name: str, add: Callable[[int], Command]) -> str:
    with Server(name) as server:
        server.client.pipe(map(add, range(ELEMENTS)))
        server.compact()
        return f"{server.table_bytes() / ELEMENTS:.0f}"


def value_of(number: int) -> bytes:
    return (b"%010d" % (number * 2654435761 % 10**10)) * 10


def load_and_read_back(keys: int) -> None:
    with Server("Scoria", MEMORY_MB) as server:
        server.client.pipe(msets((b"key:%d" % i, value_of(i)) for i in range(keys)), depth=20)
        for batch in batches(range(keys), 1000):
            if server.client.call("MGET", *(b"key:%d" % i for i in batch)) != [value_of(i) for i in batch]:
                raise RuntimeError(f"a value from key:{batch[0]} on is wrong")
        print(f"\n{server.client.call('DBSIZE')!r} keys loaded and read back under maxmemory {MEMORY_MB}mb,",
              f"with a peak of {server.peak_resident_mb():.0f} MB resident.")


def run(options: argparse.Namespace) -> None:
    names = ("Scoria", "Kvrocks")
    print_table(["Bytes on disk, for 16 random bytes in each word", *names],
                ([title, *(bytes_per_element(name, add) for name in names)] for title, add in ADDERS.items()))
    load_and_read_back(options.keys)
