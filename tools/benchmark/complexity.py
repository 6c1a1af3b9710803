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


def member(number: int) -> str:
    return f"member:{number:09}"


# Each is given the key's suffix, and a random position in it.
PROBES: dict[str, Callable[[str, int], Command]] = {
    "ZRANK": lambda size, at: ("ZRANK", "zset" + size, member(at)),
    "ZRANGE by rank": lambda size, at: ("ZRANGE", "zset" + size, at, at + 9),
    "ZCOUNT": lambda size, at: ("ZCOUNT", "zset" + size, at // 2, at),
    "LINDEX": lambda size, at: ("LINDEX", "list" + size, at),
    "SRANDMEMBER": lambda size, at: ("SRANDMEMBER", "set" + size),
    "SPOP": lambda size, at: ("SPOP", "set" + size),
}


def fill(client: Client, size: int) -> None:
    for numbers in batches(range(size), 500):
        members = [member(number) for number in numbers]
        client.pipe([("ZADD", f"zset{size}", *(word for pair in zip(numbers, members) for word in map(str, pair))),
                     ("RPUSH", f"list{size}", *members), ("SADD", f"set{size}", *members)])


def compare_sizes(server: Server, sizes: tuple[int, int]) -> Iterator[list[str]]:
    for size in sizes:
        fill(server.client, size)
    server.compact()
    for title, probe in PROBES.items():
        rounds = [[server.client.pipe((probe(str(size), random.randrange(size)) for _ in range(SAMPLES)), DEPTH)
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
    with Server("Scoria") as server:
        print_table(["µs a command", *(f"{size:,} members" for size in sizes), "Ratio"], compare_sizes(server, sizes))
    with Server("Scoria") as server:
        print_table(["µs an item", "New queue", f"After {options.size:,}", "Ratio"],
                    compare_ages(server.client, options.size))
