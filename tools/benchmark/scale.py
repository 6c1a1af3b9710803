"""memory, reclaimed space and responsiveness with data far larger than maxmemory"""

import argparse
import os
import random
import statistics
import threading
import time
from typing import Callable, Iterator

from .client import Client, Command, batches, msets
from .report import print_table
from .servers import Server

HASHES = 4
HOT_KEYS = 10_000
RECLAIM_LIMIT_S = 180
BUSY_S = 20


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(RUNS)}; all by default")
    parser.add_argument("--memory-mb", type=int, default=256)
    parser.add_argument("--data-mb", type=int, default=2560, help="try 20480, with --memory-mb 1024")
    parser.add_argument("--value-bytes", type=int, default=200)


def name(number: int) -> bytes:
    """Names are scattered, so that compactions have real work to do."""
    return b"%08x" % (number * 2654435761 % 2**32)


def pairs(count: int, value_bytes: int) -> Iterator[tuple[bytes, bytes]]:
    for numbers in batches(range(count), 1000):
        noise = os.urandom(len(numbers) * value_bytes)
        yield from ((name(n), noise[i * value_bytes:(i + 1) * value_bytes]) for i, n in enumerate(numbers))


def hsets(count: int, value_bytes: int) -> Iterator[Command]:
    for i, command in enumerate(msets(pairs(count, value_bytes))):
        yield ["HSET", f"hash:{i % HASHES}", *command[1:]]


class Pings:
    """A context manager that times a PING every 10 ms."""

    def __init__(self, port: int) -> None:
        self.times_ms: list[float] = []
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._ping, args=[Client(port)])

    def __enter__(self) -> "Pings":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _ping(self, client: Client) -> None:
        while not self._done.wait(0.01):
            started = time.perf_counter()
            client.call("PING")
            self.times_ms.append((time.perf_counter() - started) * 1000)


def read_at_random(server: Server, keys: int, fields: int) -> None:
    for _ in range(min(100, (keys + fields) // 10_000 + 1)):
        if keys:
            server.client.pipe(["GET", name(random.randrange(keys))] for _ in range(1000))
        if fields:
            numbers = [random.randrange(fields) for _ in range(1000)]
            server.client.pipe(["HGET", f"hash:{n // 100 % HASHES}", name(n)] for n in numbers)


def hot_share_after_scan(server: Server) -> str:
    hot_set: list[Command] = [["GET", name(i)] for i in range(HOT_KEYS)]
    server.client.pipe(hot_set * 3)
    cursor = b"0"
    while True:
        page = server.client.call("SCAN", cursor, "COUNT", 100_000, "MATCH", "*000")
        assert isinstance(page, list) and isinstance(page[0], bytes)
        if (cursor := page[0]) == b"0":
            break
    hits = int(server.client.info("hot_tier_hits"))
    server.client.pipe(hot_set)
    return f"{(int(server.client.info('hot_tier_hits')) - hits) / HOT_KEYS:.0%}"


SHAPES = {"keys": 1.0, "hashes": 0.0, "both": 0.5}  # The share of the values that are keys of their own.


def measure_memory(shape: str, options: argparse.Namespace) -> list[str]:
    values = (options.data_mb << 20) // options.value_bytes
    keys = int(values * SHAPES[shape])
    with Server("Scoria", options.memory_mb) as server:
        with Pings(server.port) as pings:
            server.client.pipe(msets(pairs(keys, options.value_bytes)), depth=20)
            server.client.pipe(hsets(values - keys, options.value_bytes), depth=20)
        stalled_s = int(server.client.info("write_stall_usec")) / 1e6
        peaks = [server.peak_resident_mb()]
        read_at_random(server, keys, values - keys)
        hot_share = hot_share_after_scan(server)
        peaks.append(server.peak_resident_mb())
        server.compact()
        peaks.append(server.peak_resident_mb())
        server.stop()
        server.start()
        read_at_random(server, keys, values - keys)
        peaks.append(server.peak_resident_mb())
        ping_ms = sorted(pings.times_ms)[len(pings.times_ms) * 99 // 100]
        return [shape, *(f"{peak:.0f}" for peak in peaks), hot_share, f"{stalled_s:.1f}", f"{ping_ms:.0f}"]


LARGE_VALUE_BYTES = 4000
Commands = Callable[[int], Iterator[Command]]


def strings(count: int) -> Iterator[Command]:
    return msets(pairs(count, LARGE_VALUE_BYTES))


def entries(count: int) -> Iterator[Command]:
    return (["XADD", "stream", "*", *pair] for pair in pairs(count, LARGE_VALUE_BYTES))


REMOVALS: dict[str, tuple[Commands, Commands]] = {
    "del": (strings, lambda count: (["DEL", name(i)] for i in range(count))),
    "del-hashes": (lambda count: hsets(count, LARGE_VALUE_BYTES),
                   lambda _: (["DEL", f"hash:{i}"] for i in range(HASHES))),
    "expiry": (strings, lambda count: (["PEXPIRE", name(i), 1000] for i in range(count))),
    "trim": (entries, lambda _: iter([["XTRIM", "stream", "MAXLEN", 0]])),
    "flush": (strings, lambda _: iter([["FLUSHALL"]])),
}


def measure_reclaiming(removal: str, options: argparse.Namespace) -> list[str]:
    count = (options.data_mb << 20) // LARGE_VALUE_BYTES
    fill, remove = REMOVALS[removal]
    with Server("Scoria", options.memory_mb) as server:
        server.client.pipe(fill(count), depth=20)
        full = server.directory_bytes()
        server.client.pipe(remove(count))
        started = time.monotonic()
        while (left := server.directory_bytes()) > full / 10 and time.monotonic() - started < RECLAIM_LIMIT_S:
            time.sleep(0.2)
        return [removal, str(full >> 20), str(left >> 20), f"{time.monotonic() - started:.0f}"]


def writes_each_second(server: Server, seconds: int) -> list[int]:
    counts = [0] * seconds
    started = time.monotonic()
    while (second := int(time.monotonic() - started)) < seconds:
        server.client.pipe(["SET", name(random.randrange(HOT_KEYS)), "value"] for _ in range(100))
        counts[second] += 100
    return counts


def measure_pacing(options: argparse.Namespace) -> list[str]:
    """A client keeps writing, before and after most of the data is deleted."""
    count = (options.data_mb << 20) // LARGE_VALUE_BYTES
    with Server("Scoria", options.memory_mb) as server:
        server.client.pipe(hsets(count, LARGE_VALUE_BYTES), depth=20)
        server.compact()
        full = server.directory_bytes()
        before = statistics.mean(writes_each_second(server, BUSY_S))
        server.client.pipe(["DEL", f"hash:{i}"] for i in range(1, HASHES))
        after = writes_each_second(server, BUSY_S)
        return ["del-hashes", str(full >> 20), str(server.directory_bytes() >> 20),
                f"{statistics.mean(after) / before:.2f}", f"{min(after) / before:.2f}"]


RUNS = [*SHAPES, *REMOVALS, "busy"]


def run(options: argparse.Namespace) -> None:
    runs = options.runs or RUNS
    if unknown := set(runs) - set(RUNS):
        raise SystemExit(f"there is no run named {unknown.pop()}")
    if shapes := [shape for shape in runs if shape in SHAPES]:
        print_table(["Peak resident MB", "Loaded", "Read", "Compacted", "Restarted", "Hot set left by a SCAN",
                     "Seconds slowed", "PING while loading, p99 ms"],
                    (measure_memory(shape, options) for shape in shapes))
    if removals := [removal for removal in runs if removal in REMOVALS]:
        print_table(["Removed by", "MB before", "MB after", "Seconds"],
                    (measure_reclaiming(removal, options) for removal in removals))
    if "busy" in runs:
        print_table(["While busy", "MB before", "MB after", "Rate of writes kept", "In the worst second"],
                    [measure_pacing(options)])
