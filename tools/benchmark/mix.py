"""four reads to each write, with skew, on data ten times the memory budget"""

import argparse
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

from .client import Client, batches, encode
from .data import VALUE, fill_cold, key
from .report import print_table
from .servers import Server

CLIENTS = 16
DEPTH = 32
SCATTER = 2654435761  # A prime, which keeps popular keys from being neighbours.


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--memory-mb", type=int, default=128)
    parser.add_argument("--requests", type=int, default=1_000_000)


def request(keys: int) -> bytes:
    """A key is chosen in inverse proportion to its rank, as by Zipf's law."""
    name = key(int(keys ** random.random()) * SCATTER % keys)
    return encode(["GET", name] if random.random() < 0.8 else ["SET", name, os.urandom(len(VALUE))])


def rate(server: Server, keys: int, requests: int) -> float:
    pipelines = [b"".join(batch) for batch in batches((request(keys) for _ in range(requests)), DEPTH)]

    def drive(first: int) -> float:
        return sum(map(Client(server.port).exchange, pipelines[first::CLIENTS]))

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        sum(clients.map(drive, range(CLIENTS)))
    return requests / (time.perf_counter() - started)


def measure(name: str, options: argparse.Namespace) -> list[str]:
    with Server(name, options.memory_mb) as server:
        keys = fill_cold(server, 10 * options.memory_mb)
        rates = [rate(server, keys, options.requests) for _ in range(2)]
        return [name, *(f"{rate:,.0f}" for rate in rates), f"{server.peak_resident_mb():.0f}"]


def run(options: argparse.Namespace) -> None:
    print_table(["Requests a second", "From cold", "Once warm", "Peak resident MB"],
                (measure(name, options) for name in ("Scoria", "Kvrocks")))
