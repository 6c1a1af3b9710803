"""that Scoria's cost stays flat as a collection grows, and as a queue ages"""

import argparse
import random
import statistics
from typing import Callable, Iterator

from .client import Client, Command, batches
from .report import print_table
from .servers import Server

SAMPLES = 4000
ROUNDS = 5
DEPTH = 20
BACKLOG = 1000


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=int, default=5_000_000, help="compared with a tenth of it")
    parser.add_argument("--only", choices=["sizes", "queues"])


def member(number: int) -> str:
    return f"member:{number:09}"


# For each type: a command that adds the members at some positions, and those to time at a random position.
Probe = Callable[[int, int], Command]
TYPES: list[tuple[Callable[[int, list[int]], Command], dict[str, Probe]]] = [
    (lambda key, positions: ("ZADD", key, *(word for at in positions for word in (str(at), member(at)))),
     {"ZRANK": lambda key, at: ("ZRANK", key, member(at)),
      "ZRANGE by rank": lambda key, at: ("ZRANGE", key, at, at + 9),
      "ZCOUNT": lambda key, at: ("ZCOUNT", key, at // 2, at)}),
    (lambda key, positions: ("RPUSH", key, *map(member, positions)),
     {"LINDEX": lambda key, at: ("LINDEX", key, at)}),
    (lambda key, positions: ("SADD", key, *map(member, positions)),
     {"SRANDMEMBER": lambda key, at: ("SRANDMEMBER", key), "SPOP": lambda key, at: ("SPOP", key)}),
]


def compare_sizes(sizes: tuple[int, int]) -> Iterator[list[str]]:
    """Each type has a server to itself, with memory for both sizes, so that neither is the colder."""
    for add, probes in TYPES:
        with Server("Scoria", memory_mb=4096) as server:
            for size in sizes:
                server.client.pipe((add(size, positions) for positions in batches(range(size), 500)), depth=4)
            for title, probe in probes.items():
                rounds = [[server.client.pipe((probe(size, random.randrange(size)) for _ in range(SAMPLES)), DEPTH)
                           for size in sizes] for _ in range(ROUNDS)]
                small, large = (statistics.median(seconds) * 1e6 / SAMPLES for seconds in zip(*rounds))
                yield [title, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"]


def pass_list(key: str, items: range) -> list[Command]:
    return [("RPUSH", key, *map(member, items)), ("LPOP", key, len(items))]


def pass_sorted_set(key: str, items: range) -> list[Command]:
    return [("ZADD", key, *(word for item in items for word in (str(item), member(item)))),
            ("ZPOPMIN", key, len(items))]


def pass_stream(key: str, items: range) -> list[Command]:
    return [*(("XADD", key, f"{item}-1", "job", member(item)) for item in items),
            ("XREADGROUP", "GROUP", "workers", "one", "COUNT", len(items), "STREAMS", key, ">"),
            ("XACK", key, "workers", *(f"{item - BACKLOG}-1" for item in items)),
            ("XTRIM", key, "MAXLEN", BACKLOG)]


# Each puts some items in a queue and takes as many out. Its first commands, alone, only put them in.
QUEUES = {"List": (pass_list, 1), "Sorted set": (pass_sorted_set, 1), "Stream with a group": (pass_stream, BACKLOG)}


def compare_ages(client: Client, age: int) -> Iterator[list[str]]:
    for title, (pass_items, putting) in QUEUES.items():
        next_item = {f"new {title}": BACKLOG, f"old {title}": BACKLOG}

        def pump(key: str, count: int, at_once: int) -> float:
            first = next_item[key]
            next_item[key] += count
            return client.pipe((command for item in range(first, first + count, at_once)
                                for command in pass_items(key, range(item, item + at_once))), DEPTH * at_once)

        for key in next_item:
            if pass_items is pass_stream:
                client.call("XGROUP", "CREATE", key, "workers", 0, "MKSTREAM")
            client.pipe(pass_items(key, range(BACKLOG))[:putting])
        for _ in range(age // 1000):
            pump(f"old {title}", 1000, 100)
        rounds = [[pump(key, SAMPLES, 1) for key in next_item] for _ in range(ROUNDS)]
        new, old = (statistics.median(seconds) * 1e6 / SAMPLES for seconds in zip(*rounds))
        yield [title, f"{new:.1f}", f"{old:.1f}", f"{old / new:.2f}"]


def run(options: argparse.Namespace) -> None:
    sizes = (options.size // 10, options.size)
    if options.only != "queues":
        print_table(["µs a command", *(f"{size:,} members" for size in sizes), "Ratio"], compare_sizes(sizes))
    if options.only != "sizes":
        with Server("Scoria") as server:
            print_table(["µs an item", "New queue", f"After {options.size:,}", "Ratio"],
                        compare_ages(server.client, options.size))
