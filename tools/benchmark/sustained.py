"""writes without a pause, second by second, so that stalls show"""

import argparse
import time

from .charts import draw_rates
from .data import KEYS, SET
from .load import ENDLESS, Load
from .report import percentile, print_table
from .servers import NAMES, Server


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--peer-seconds", type=int, help="if not the same")
    parser.add_argument("--draw", action="store_true", help="replace the chart in docs/")


def rates_by_second(name: str, seconds: int) -> list[float]:
    """The keys are ten times the usual, so that compactions have several levels to work through."""
    readings = []
    load = Load((SET,), ENDLESS, 10 * KEYS, depth=32)
    with Server(name, memory_mb=4096 if name == "Redis" else 2048) as server, load.running(server):
        for _ in range(seconds + 1):
            time.sleep(1)
            readings.append((int(server.client.info("total_commands_processed")), time.monotonic()))
    return [(count - before) / (now - then) for (before, then), (count, now) in zip(readings, readings[1:])]


def run(options: argparse.Namespace) -> None:
    peer_seconds = options.peer_seconds or options.seconds
    rates = {name: rates_by_second(name, options.seconds if name == "Scoria" else peer_seconds) for name in NAMES}
    print_table(["Writes a second", "Seconds", "Median second", "Slowest in a hundred", "Slowest"],
                ([name, str(len(by_second)), *(f"{percentile(by_second, percent):,.0f}" for percent in (50, 1, 0))]
                 for name, by_second in rates.items()))
    if options.draw:
        draw_rates("sustained", rates)
