"""throughput on hot data, in interleaved rounds"""

import argparse
from collections import defaultdict
from typing import NamedTuple

from .charts import draw_ratios
from .data import GET, KEYS, SCRIPT, SET, fill
from .load import Load, measure, median
from .report import print_table
from .servers import NAMES, Server


class Work(NamedTuple):
    title: str
    template: str
    depth: int
    requests: int
    appendfsync: str = "everysec"


WORKS = (
    Work("SET", SET, 1, 200_000),
    Work("GET", GET, 1, 200_000),
    Work("SET, pipeline 32", SET, 32, 1_000_000),
    Work("GET, pipeline 32", GET, 32, 1_000_000),
    Work("HSET into one hash, pipeline 32", "HSET hash field:{k:12} {v:100}", 32, 500_000),
    Work("LPUSH, pipeline 32", "LPUSH list {v:100}", 32, 500_000),
    Work("ZADD into one set, pipeline 32", "ZADD zset {r:1000000} member:{k:12}", 32, 300_000),
    Work("XADD, pipeline 32", "XADD stream * field {v:100}", 32, 500_000),
    Work("PFADD, pipeline 32", "PFADD visitors {k:12}", 32, 200_000),
    Work("PFCOUNT, pipeline 32", "PFCOUNT visitors", 32, 50_000),
    Work("A small Lua script", f'EVAL "{SCRIPT}" 1 count:{{k:12}}', 1, 100_000),
    Work("SET, `appendfsync always`", SET, 1, 40_000, "always"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], help="the rows whose titles start with one of these")
    parser.add_argument("--program", metavar="COMMAND", default="scoria-server", help="the Scoria to measure")
    parser.add_argument("--against", metavar="COMMAND",
                        help="compare with this Scoria instead of the peers: 'scoria-server --io-threads 2', say")
    parser.add_argument("--draw", action="store_true", help="replace the chart in docs/")


def run(options: argparse.Namespace) -> None:
    works = [work for work in WORKS if work.title.startswith(tuple(options.only))]
    names = ("Scoria", "Other") if options.against else NAMES
    samples = defaultdict(list)
    for _ in range(options.rounds):
        for appendfsync in sorted({work.appendfsync for work in works}):
            for name in names:
                program = {"Scoria": options.program, "Other": options.against}.get(name, "").split()
                with Server("Scoria" if program else name, appendfsync=appendfsync, program=program) as server:
                    fill(server)
                    server.settle()
                    for work in (work for work in works if work.appendfsync == appendfsync):
                        load = Load((work.template,), work.requests, KEYS, work.depth)
                        samples[work, name].append(measure(server, load))

    medians = {of: median(taken) for of, taken in samples.items()}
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
