"""reads of data that is in neither the server's memory nor the page cache"""

import argparse
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from .client import msets
from .report import print_table
from .servers import Server

VALUE_BYTES = 100
KEY_BYTES = len("key:000000000000")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--memory-mb", type=int, default=128, help="the data is eight times this")


def measure(name: str, memory_mb: int) -> list[str]:
    keys = 8 * (memory_mb << 20) // (KEY_BYTES + VALUE_BYTES)
    with Server(name, memory_mb) as server, ThreadPoolExecutor() as background:
        server.client.pipe(msets((f"key:{i:012}", os.urandom(VALUE_BYTES)) for i in range(keys)), depth=20)
        server.compact()
        server.stop()
        server.drop_page_cache()
        server.start()
        reads = background.submit(server.benchmark, ["GET", "key:__rand_int__"], 100_000, 8, keys)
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
