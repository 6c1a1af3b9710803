"""throughput on hot data, in interleaved rounds"""

import argparse
import statistics
from collections import defaultdict
from typing import NamedTuple

from .client import msets
from .report import print_table
from .servers import NAMES, Server

KEYS = 1_000_000
VALUE = "v" * 100
SCRIPT = "return redis.call('INCR', KEYS[1])"


class Work(NamedTuple):
    title: str
    command: tuple[str, ...]
    depth: int
    requests: int
    appendfsync: str = "everysec"


WORKS = (
    Work("SET", ("SET", "key:__rand_int__", VALUE), 1, 200_000),
    Work("GET", ("GET", "key:__rand_int__"), 1, 200_000),
    Work("SET, pipeline 32", ("SET", "key:__rand_int__", VALUE), 32, 1_000_000),
    Work("GET, pipeline 32", ("GET", "key:__rand_int__"), 32, 1_000_000),
    Work("HSET into one hash, pipeline 32", ("HSET", "hash", "field:__rand_int__", VALUE), 32, 500_000),
    Work("LPUSH, pipeline 32", ("LPUSH", "list", VALUE), 32, 500_000),
    Work("ZADD into one set, pipeline 32", ("ZADD", "zset", "__rand_int__", "member:__rand_int__"), 32, 300_000),
    Work("XADD, pipeline 32", ("XADD", "stream", "*", "field", VALUE), 32, 500_000),
    Work("A small Lua script", ("EVAL", SCRIPT, "1", "count:__rand_int__"), 1, 100_000),
    Work("SET, `appendfsync always`", ("SET", "key:__rand_int__", VALUE), 1, 40_000, "always"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="the rows whose titles start with this")


def run(options: argparse.Namespace) -> None:
    works = [work for work in WORKS if work.title.startswith(options.only)]
    rates = defaultdict(list)
    cpu_us = defaultdict(list)
    for _ in range(options.rounds):
        for appendfsync in sorted({work.appendfsync for work in works}):
            for name in NAMES:
                with Server(name, appendfsync=appendfsync) as server:
                    server.client.pipe(msets((f"key:{i:012}", VALUE) for i in range(KEYS)), depth=20)
                    for work in (work for work in works if work.appendfsync == appendfsync):
                        before = server.cpu_seconds()
                        rates[work, name].append(server.benchmark(work.command, work.requests, work.depth, KEYS))
                        cpu_us[work, name].append((server.cpu_seconds() - before) * 1e6 / work.requests)

    def row(work: Work) -> list[str]:
        scoria, redis, kvrocks = (statistics.median(rates[work, name]) for name in NAMES)
        return [work.title, *(f"{rate:,.0f}" for rate in (scoria, redis, kvrocks)), f"{scoria / redis:.2f}",
                f"{scoria / kvrocks:.2f}", " / ".join(f"{statistics.median(cpu_us[work, name]):.1f}" for name in NAMES)]

    print_table(["Requests a second", *NAMES, "Times Redis", "Times Kvrocks", "CPU µs a request"], map(row, works))
