"""throughput on hot data, in interleaved rounds"""

import argparse
import statistics
from collections import defaultdict
from typing import NamedTuple

from .charts import draw_ratios
from .data import GET, KEYS, SET, VALUE, fill
from .report import print_table
from .servers import NAMES, Server

SCRIPT = "return redis.call('INCR', KEYS[1])"


class Work(NamedTuple):
    title: str
    command: tuple[str, ...]
    depth: int
    requests: int
    appendfsync: str = "everysec"


WORKS = (
    Work("SET", SET, 1, 200_000),
    Work("GET", GET, 1, 200_000),
    Work("SET, pipeline 32", SET, 32, 1_000_000),
    Work("GET, pipeline 32", GET, 32, 1_000_000),
    Work("HSET into one hash, pipeline 32", ("HSET", "hash", "field:__rand_int__", VALUE), 32, 500_000),
    Work("LPUSH, pipeline 32", ("LPUSH", "list", VALUE), 32, 500_000),
    Work("ZADD into one set, pipeline 32", ("ZADD", "zset", "__rand_int__", "member:__rand_int__"), 32, 300_000),
    Work("XADD, pipeline 32", ("XADD", "stream", "*", "field", VALUE), 32, 500_000),
    Work("PFADD, pipeline 32", ("PFADD", "visitors", "__rand_int__"), 32, 200_000),
    Work("PFCOUNT, pipeline 32", ("PFCOUNT", "visitors"), 32, 50_000),
    Work("A small Lua script", ("EVAL", SCRIPT, "1", "count:__rand_int__"), 1, 100_000),
    Work("SET, `appendfsync always`", SET, 1, 40_000, "always"),
)


class Sample(NamedTuple):
    rate: float
    cpu_us: float
    written_bytes: float


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], help="the rows whose titles start with one of these")
    parser.add_argument("--against", metavar="COMMAND",
                        help="compare with this Scoria instead of the peers: 'scoria-server --io-threads 2', say")
    parser.add_argument("--draw", action="store_true", help="replace the chart in docs/")


def measure(server: Server, work: Work) -> Sample:
    """No row pays for the one before. Its own CPU time and bytes include what it leaves to be done afterwards."""
    cpu_s, written = server.cpu_seconds(), server.written_bytes()
    rate = server.benchmark(work.command, work.requests, work.depth, KEYS)
    server.settle()
    return Sample(rate, (server.cpu_seconds() - cpu_s) * 1e6 / work.requests,
                  (server.written_bytes() - written) / work.requests)


def run(options: argparse.Namespace) -> None:
    works = [work for work in WORKS if work.title.startswith(tuple(options.only))]
    names = ("Scoria", "Other") if options.against else NAMES
    samples = defaultdict(list)
    for _ in range(options.rounds):
        for appendfsync in sorted({work.appendfsync for work in works}):
            for name in names:
                program = options.against.split() if name == "Other" else ()
                with Server("Scoria" if program else name, appendfsync=appendfsync, program=program) as server:
                    fill(server)
                    server.settle()
                    for work in (work for work in works if work.appendfsync == appendfsync):
                        samples[work, name].append(measure(server, work))

    medians = {of: Sample._make(statistics.median(column) for column in zip(*taken))
               for of, taken in samples.items()}
    ratios = {peer: {work.title: medians[work, "Scoria"].rate / medians[work, peer].rate for work in works}
              for peer in names[1:]}
    print_table(["Requests a second", *names, *(f"Times {peer}" for peer in ratios)],
                ([work.title, *(f"{medians[work, name].rate:,.0f}" for name in names),
                  *(f"{by_work[work.title]:.2f}" for by_work in ratios.values())] for work in works))
    print_table([f"For each request: {' / '.join(names)}", "CPU µs", "Bytes written"],
                ([work.title, " / ".join(f"{medians[work, name].cpu_us:.1f}" for name in names),
                  " / ".join(f"{medians[work, name].written_bytes:,.0f}" for name in names)] for work in works))
    if options.draw:
        draw_ratios("speed", ratios)
