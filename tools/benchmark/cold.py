"""reads of data that is in neither the server's memory nor the page cache"""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from .data import GET, fill_cold
from .report import print_table
from .servers import Server


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--memory-mb", type=int, default=128, help="the data is eight times this")


def measure(name: str, memory_mb: int) -> list[str]:
    with Server(name, memory_mb) as server, ThreadPoolExecutor() as background:
        reads = background.submit(server.benchmark, GET, 100_000, 8, fill_cold(server, 8 * memory_mb))
        pings_ms = []
        while not reads.done():
            started = time.perf_counter()
            server.client.call("PING")
            pings_ms.append((time.perf_counter() - started) * 1000)
            time.sleep(0.01)
        return [name, f"{reads.result():,.0f}", f"{statistics.median(pings_ms):.2f}"]


def run(options: argparse.Namespace) -> None:
    print_table(["Cold GET, pipeline 8", "Requests a second", "Median PING meanwhile, ms"],
                (measure(name, options.memory_mb) for name in ("Scoria", "Kvrocks")))
