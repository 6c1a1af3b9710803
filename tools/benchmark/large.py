"""data larger than memory, beside Kvrocks"""

import argparse
import contextlib
import statistics
from collections import defaultdict
from typing import Iterator, NamedTuple, Sequence

from .bare import Bare
from .load import Load, Sample, measure, median
from .report import print_table
from .servers import Server


class Work(NamedTuple):
    title: str
    templates: tuple[str, ...]
    requests: int
    clients: int
    depth: int
    order: str
    is_cold: bool = False


class Group(NamedTuple):
    title: str
    keys: int
    fill: Work
    works: tuple[Work, ...]
    has_long_values: bool = False


GET = ("GET k{k}",)
SET = ("SET k{k} {v:100}",)
STRING_BYTES = 108  # What SET stores, with its key.
HSET_TEN = ("HSET u{k} " + " ".join(f"f{i} {{v:100}}" for i in range(10)),)

GROUPS = {
    "strings": Group("100-byte strings", 6_000_000, Work("Fill", SET, 6_000_000, 16, 32, "each"), (
        Work("Overwrite", SET, 400_000, 16, 32, "uniform"),
        Work("GET, uniform", GET, 300_000, 16, 32, "uniform"),
        Work("80/20 Zipf", 4 * GET + SET, 400_000, 16, 32, "zipf"),
        Work("80/20 Zipf", 4 * GET + SET, 100_000, 50, 1, "zipf"),
        Work("GET, cold", GET, 20_000, 50, 1, "uniform", is_cold=True))),
    "hashes": Group("hashes of ten 100-byte fields", 600_000, Work("Fill", HSET_TEN, 600_000, 16, 16, "each"), (
        Work("HGETALL / HSET, Zipf", ("HGETALL u{k}", "HSET u{k} f{r:10} {v:100}"), 150_000, 16, 16, "zipf"),)),
    "sorted-sets": Group("sorted sets of 600", 5_000,
                         Work("Fill", ("ZADD z{k} {r:1000000000} {v:100}",), 3_000_000, 16, 32, "uniform"),
                         (Work("ZREVRANGE 50, Zipf", ("ZREVRANGE z{k} 0 49",), 30_000, 50, 1, "zipf"),)),
    "big-hashes": Group("hashes of 1,000 fields", 2_000,
                        Work("Fill", ("HSET h{k} f{r:1000000} {v:300}",), 2_000_000, 16, 32, "uniform"),
                        (Work("HGETALL, Zipf", ("HGETALL h{k}",), 3_000, 16, 1, "zipf"),)),
    "16kb": Group("strings of 16 KB", 100_000, Work("Fill", ("SET k{k} {v:16000}",), 100_000, 50, 1, "each"), (
        Work("GET, Zipf", GET, 50_000, 50, 1, "zipf"),
        Work("GET, cold", GET, 10_000, 50, 1, "uniform", is_cold=True)), has_long_values=True),
    "500kb": Group("strings of 500 KB", 3_000, Work("Fill", ("SET k{k} {v:500000}",), 3_000, 16, 1, "each"), (
        Work("GET, Zipf", GET, 2_000, 16, 1, "zipf"),
        Work("GET, cold", GET, 500, 16, 1, "uniform", is_cold=True)), has_long_values=True),
}
BLOB_FLAGS = ("--rocksdb.enable_blob_files", "yes", "--rocksdb.min_blob_size", "4096")


class Result(NamedTuple):
    """One server's, on one group."""
    samples: dict[Work, Sample]
    peak_resident_mb: float


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--groups", nargs="+", choices=GROUPS, help="the data sets, if not all")
    parser.add_argument("--rounds", type=int, default=3, help="of each row but the fill")
    parser.add_argument("--memory-mb", type=int, default=256, help="Scoria's budget. Kvrocks's cache is half of it")
    parser.add_argument("--program", metavar="COMMAND", default="scoria-server", help="the Scoria to measure")
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--only", choices=("Scoria", "Kvrocks"), help="measure one server alone")
    peers.add_argument("--against", metavar="COMMAND", help="compare with this Scoria instead of Kvrocks")
    parser.add_argument("--bare", action="store_true", help="also run each load on RocksDB alone")
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--scale", type=float, default=1, help="multiplies the keys and the requests")
    sizes.add_argument("--times-budget", type=int, metavar="N",
                       help="only the strings, N times the budget of them, and one server at a time")


def resized(group: Group, keys: int, share_of_requests: float) -> Group:
    """The fill keeps its requests for each key."""
    return group._replace(
        keys=keys, fill=group.fill._replace(requests=group.fill.requests // group.keys * keys),
        works=tuple(work._replace(requests=max(1, int(work.requests * share_of_requests))) for work in group.works))


def chosen_groups(options: argparse.Namespace) -> list[Group]:
    if options.times_budget:
        return [resized(GROUPS["strings"], (options.times_budget * options.memory_mb << 20) // STRING_BYTES, 1)]
    return [resized(GROUPS[name], max(1, int(GROUPS[name].keys * options.scale)), options.scale)
            for name in options.groups or GROUPS]


def server_for(name: str, group: Group, options: argparse.Namespace) -> Server:
    if name == "Bare RocksDB":
        return Bare(options.memory_mb)
    if name == "Kvrocks":
        return Server(name, options.memory_mb // 2, flags=BLOB_FLAGS if group.has_long_values else ())
    return Server("Scoria", options.memory_mb,
                  program=(options.program if name == "Scoria" else options.against).split())


def take_turns(names: Sequence[str], group: Group, options: argparse.Namespace) -> list[Result]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(server_for(name, group, options)) for name in names]
        samples = defaultdict(list)
        for work in (group.fill, *group.works):
            load = Load(work.templates, work.requests, group.keys, work.depth, work.clients, work.order)
            for server in servers * (1 if work is group.fill else options.rounds):
                if work.is_cold:
                    server.drop_page_cache()
                else:
                    server.fill_page_cache()
                samples[server, work].append(measure(server, load, server.rate if isinstance(server, Bare) else None))
        peaks = [server.peak_resident_mb() for server in servers]
    return [Result({work: median(samples[server, work]) for work in (group.fill, *group.works)}, peak)
            for server, peak in zip(servers, peaks)]


def compared(figures: Sequence[float]) -> list[str]:
    """The figures, and the ratio of the first to the second if there is one."""
    return [*(f"{figure:,.0f}" for figure in figures),
            *(f"{figures[0] / figure:.2f}" if figure else "" for figure in figures[1:])]


def title_of(group: Group) -> str:
    return f"{group.keys:,} {group.title}"


def run(options: argparse.Namespace) -> None:
    names = [options.only] if options.only else ["Scoria", "Other" if options.against else "Kvrocks"]
    names += ["Bare RocksDB"] * options.bare
    turns = [[name] for name in names] if options.times_budget else [names]
    results: dict[Group, list[Result]] = {}

    def rows() -> Iterator[list[str]]:
        for group in chosen_groups(options):
            results[group] = [result for turn in turns for result in take_turns(turn, group, options)]
            for work in (group.fill, *group.works):
                samples = [result.samples[work] for result in results[group]]
                yield [title_of(group) if work is group.fill else "",
                       work.title + (f", x{work.depth}" if work.depth > 1 else ""),
                       *compared([sample.rate for sample in samples]),
                       " / ".join(f"{sample.cpu_us:,.1f}" for sample in samples)]

    ratio_headings = [f"Times {name}" for name in names[1:]]
    print_table(["Requests a second", "Work", *names, *ratio_headings, "CPU µs a request"], rows())
    if len(names) > 1:
        mean = statistics.geometric_mean(ours.samples[work].rate / theirs.samples[work].rate
                                         for ours, theirs, *_ in results.values() for work in ours.samples)
        print(f"\nThe geometric mean is {mean:.2f} times {names[1]}.")
    print_table(["MB written by the fill", *names, *ratio_headings, "Peak resident MB"],
                ([title_of(group),
                  *compared([each.samples[group.fill].written_bytes * group.fill.requests / 1e6 for each in taken]),
                  " / ".join(f"{each.peak_resident_mb:,.0f}" for each in taken)] for group, taken in results.items()))
