"""the time to an answer, at a fixed rate"""

import argparse
import random
import select
import socket
import time

from .client import encode
from .data import KEYS, VALUE_BYTES, fill, key, value
from .report import percentile, print_table
from .servers import NAMES, Server


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=int, default=5000, help="requests a second")
    parser.add_argument("--seconds", type=int, default=10)


def latencies_us(port: int, requests: list[bytes], reply_bytes: int, rate: int) -> list[float]:
    """Each request is timed from when it was due, so that a stall counts against all that it holds up."""
    latencies: list[float] = []
    with socket.create_connection(("127.0.0.1", port)) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sent = received_bytes = 0
        started = time.perf_counter()
        while len(latencies) < len(requests):
            if sent < len(requests) and time.perf_counter() >= started + sent / rate:
                link.sendall(requests[sent])
                sent += 1
            if select.select([link], [], [], 0)[0]:
                received_bytes += len(link.recv(1 << 16))
                now = time.perf_counter() - started
                latencies += [(now - i / rate) * 1e6 for i in range(len(latencies), received_bytes // reply_bytes)]
    return latencies


def measure(name: str, options: argparse.Namespace) -> list[str]:
    keys = [key(random.randrange(KEYS)) for _ in range(options.rate * options.seconds)]
    with Server(name) as server:
        fill(server)
        server.settle()
        gets, sets = [encode(["GET", k]) for k in keys], [encode(["SET", k, value()]) for k in keys]
        runs = [latencies_us(server.port, gets, len(f"${VALUE_BYTES}\r\n\r\n") + VALUE_BYTES, options.rate),
                latencies_us(server.port, sets, len("+OK\r\n"), options.rate)]
    return [name, *(f"{percentile(run, percent):,.0f}" for run in runs for percent in (50, 99, 99.9))]


def run(options: argparse.Namespace) -> None:
    print_table(["Microseconds", "GET p50", "p99", "p99.9", "SET p50", "p99", "p99.9"],
                (measure(name, options) for name in NAMES))
