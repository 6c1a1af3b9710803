"""what single commands cost, beside Redis: bytes to a replica, CPU time, and other clients' time"""

import argparse
import itertools
import random
import statistics
import time
from typing import Callable, Iterable, Sequence

from .client import Command, Word, batches
from .data import GET, SCRIPT, SET, fill
from .load import ENDLESS, Load, measure
from .report import print_table
from .servers import Server

NAMES = ("Scoria", "Redis")
EDITS = 1000
NEIGHBOURS = 100_000  # The keys that other clients use.
LIBRARY = "#!lua name=bench\nredis.register_function('count', function(keys) return redis.call('INCR', keys[1]) end)"

Figures = dict[str, float]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=TABLES, help="the tables, if not all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the members and the calls")
    parser.add_argument("--program", metavar="COMMAND", default="scoria-server", help="the Scoria to measure")


def server_for(name: str, options: argparse.Namespace) -> Server:
    if name == "Redis":  # No command is to be charged for a rewrite that others made due.
        return Server(name, flags=["--auto-aof-rewrite-percentage", "0", "--repl-diskless-sync-delay", "0"])
    return Server(name, program=options.program.split())


def members(numbers: Iterable[int]) -> list[Word]:
    return [f"member:{number}" for number in numbers]


def scored(numbers: Iterable[int]) -> list[Word]:
    return list(itertools.chain.from_iterable((random.randrange(10**9), member) for member in members(numbers)))


def fill_halves(server: Server, size: int) -> None:
    """Makes the sets s0 and s1, and the sorted sets z0 and z1. Each pair overlaps, and its union has `size` members."""
    for half, numbers in enumerate((range(size * 5 // 8), range(size * 3 // 8, size))):
        for batch in batches(numbers, 1000):
            server.client.pipe([["SADD", f"s{half}", *members(batch)], ["ZADD", f"z{half}", *scored(batch)]])
    server.settle()


def bytes_sent(primary: Server, command: Command) -> int:
    before = int(primary.client.info("master_repl_offset"))
    primary.client.call(*command)
    return int(primary.client.info("master_repl_offset")) - before


def replica_bytes(name: str, options: argparse.Namespace) -> Figures:
    edits: dict[str, tuple[Command, Callable[[int], Command]]] = {
        "HINCRBY in a hash of 100 fields": (
            ["HSET", "hash", *reversed(scored(range(100)))],
            lambda i: ["HINCRBY", "hash", f"member:{i % 100}", 1]),
        "ZINCRBY in a sorted set of 100": (
            ["ZADD", "small", *scored(range(100))],
            lambda i: ["ZINCRBY", "small", random.randrange(10**8), f"member:{i % 100}"]),
        "ZINCRBY in a sorted set of 10,000": (
            ["ZADD", "large", *scored(range(10_000))],
            lambda i: ["ZINCRBY", "large", random.randrange(10**8), f"member:{i}"]),
        "PFADD, after 10,000": (
            ["PFADD", "visitors", *members(range(10_000))], lambda i: ["PFADD", "visitors", f"visitor:{i}"]),
        "SETBIT in 64 KB": (
            ["SET", "bits", random.randbytes(1 << 16)],
            lambda i: ["SETBIT", "bits", random.randrange(1 << 19), i % 2]),
    }
    figures = {}
    with server_for(name, options) as primary, server_for(name, options) as replica:
        replica.follow(primary)
        for title, (first, edit) in edits.items():
            primary.client.call(*first)
            # One at a time, so that no two share a record. Those that change nothing do not count.
            sizes = (bytes_sent(primary, edit(i)) for i in range(EDITS))
            figures[title] = statistics.mean(filter(None, sizes))
    return figures


def cpu_ms(server: Server, command: Command) -> float:
    """With what it leaves to be done afterwards."""
    before = server.cpu_seconds()
    server.client.pipe([command])
    server.settle()
    return (server.cpu_seconds() - before) * 1000


def bulk_cpu(name: str, options: argparse.Namespace) -> Figures:
    size = int(400_000 * options.scale)
    commands: dict[str, Callable[[str], Command]] = {
        "ZUNIONSTORE": lambda target: ["ZUNIONSTORE", target, 2, "z0", "z1"],
        "ZUNION": lambda _: ["ZUNION", 2, "z0", "z1"],
        "ZRANGESTORE": lambda target: ["ZRANGESTORE", target, "ZUNIONSTORE:0", 0, -1],
        "SUNIONSTORE": lambda target: ["SUNIONSTORE", target, "s0", "s1"],
        "SADD": lambda target: ["SADD", target, *members(range(size))],
        "ZADD": lambda target: ["ZADD", target, *scored(range(size))],
    }
    with server_for(name, options) as server:
        fill_halves(server, size)
        return {f"{title} of {size:,}": statistics.mean(cpu_ms(server, command(f"{title}:{i}"))
                                                        for i in range(options.rounds))
                for title, command in commands.items()}


def script_cpu(name: str, options: argparse.Namespace) -> Figures:
    calls = int(50_000 * options.scale)
    with server_for(name, options) as server:
        digest = server.client.call("SCRIPT", "LOAD", SCRIPT)
        assert isinstance(digest, bytes)
        server.client.call("FUNCTION", "LOAD", LIBRARY)
        loads = {f"{command}, {who}": Load((f"{command} {what} 1 count:{{k}}",), calls, keys=1000, clients=clients)
                 for who, clients in (("one client", 1), ("50 clients", 50))
                 for command, what in (("EVALSHA", digest.decode()), ("FCALL", "count"))}
        return {title: statistics.median(measure(server, load).cpu_us for _ in range(options.rounds))
                for title, load in loads.items()}


def rate_during(server: Server, action: Callable[[], object]) -> float:
    before, started = int(server.client.info("total_commands_processed")), time.perf_counter()
    action()
    return (int(server.client.info("total_commands_processed")) - before) / (time.perf_counter() - started)


def bystanders(name: str, options: argparse.Namespace) -> Figures:
    size = int(500_000 * options.scale)
    with server_for(name, options) as server:
        fill(server, NEIGHBOURS)
        fill_halves(server, size)
        with Load((GET, SET), ENDLESS, NEIGHBOURS).running(server):
            time.sleep(1)
            rates = [(rate_during(server, lambda: time.sleep(1)),
                      rate_during(server, lambda: server.client.call("ZUNIONSTORE", f"union:{i}", 2, "z0", "z1")))
                     for i in range(options.rounds)]
    usual, during = (statistics.median(pair[i] for pair in rates) for i in (0, 1))
    return {"Undisturbed": usual, f"During a ZUNIONSTORE of {size:,}": during, "Percent kept": 100 * during / usual}


TABLES = {
    "edits": ("Bytes sent to a replica", replica_bytes),
    "bulk": ("CPU ms", bulk_cpu),
    "scripts": ("CPU µs a call", script_cpu),
    "bystanders": ("Other clients' GETs and SETs a second", bystanders),
}


def row(title: str, ours: float, theirs: float) -> Sequence[str]:
    return [title, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs:.2f}" if theirs else ""]


def run(options: argparse.Namespace) -> None:
    for heading, figures_of in (TABLES[table] for table in options.only or TABLES):
        ours, theirs = (figures_of(name, options) for name in NAMES)
        print_table([heading, *NAMES, "Times Redis"], (row(title, ours[title], theirs[title]) for title in ours))
