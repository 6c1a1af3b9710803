"""JSON.SET and JSON.GET, whole and by path, beside Kvrocks"""

import argparse
from collections import defaultdict
from typing import NamedTuple

from .load import Load, measure, median
from .report import print_table
from .servers import Server

NAMES = ("Scoria", "Kvrocks")

# About 200 bytes, once its random strings and numbers are filled in.
RECORD = ('{"id":{r:1000000},"name":"{t:16}","email":"{t:12}@example.com","active":true,"score":{r:1000}.{r:10}5,'
          '"tags":["{t:8}","{t:8}"],"note":"{t:58}"}')


class Size(NamedTuple):
    title: str
    records: int
    keys: int
    requests: int

    def works(self) -> dict[str, str]:
        """Each path leads to a record at random."""
        document = '{"owner":"{t:12}","items":[' + ",".join([RECORD] * self.records) + "]}"
        path = f"$.items[{{r:{self.records}}}].name"
        return {"JSON.SET, whole": f"JSON.SET doc:{{k}} $ {document}",
                "JSON.GET, whole": "JSON.GET doc:{k} $",
                "JSON.SET by path": f'JSON.SET doc:{{k}} {path} "\\"{{t:12}}{{r:100000}}\\""',
                "JSON.GET by path": f"JSON.GET doc:{{k}} {path}"}


SIZES = (Size("1 KB", 5, 20_000, 100_000), Size("100 KB", 500, 500, 5_000))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3)


def run(options: argparse.Namespace) -> None:
    samples = defaultdict(list)
    for _ in range(options.rounds):
        for size in SIZES:
            for name in NAMES:
                with Server(name) as server:
                    works = size.works()
                    measure(server, Load((works["JSON.SET, whole"],), size.keys, size.keys, order="each"))
                    for title, template in works.items():
                        load = Load((template,), size.requests, size.keys)
                        samples[f"{title}, {size.title}", name].append(measure(server, load))

    rows = {title: [median(samples[title, name]) for name in NAMES] for title, _ in samples}
    print_table(["Requests a second", *NAMES, "Times Kvrocks", "CPU µs each", "Bytes written each"],
                ([title, f"{ours.rate:,.0f}", f"{theirs.rate:,.0f}", f"{ours.rate / theirs.rate:.2f}",
                  f"{ours.cpu_us:,.1f} / {theirs.cpu_us:,.1f}",
                  f"{ours.written_bytes:,.0f} / {theirs.written_bytes:,.0f}"]
                 for title, (ours, theirs) in rows.items()))
