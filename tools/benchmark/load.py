"""Runs scoria-load, whose source is in tools/load, and measures what a server spends on it."""

import contextlib
import statistics
import subprocess
from typing import Callable, Iterable, Iterator, NamedTuple

from .servers import Server

ENDLESS = 10**15


class Load(NamedTuple):
    templates: tuple[str, ...]
    requests: int
    keys: int
    depth: int = 1
    clients: int = 50
    order: str = "uniform"
    allow_misses: bool = False

    def command(self, server: Server) -> list[str]:
        flags = {"port": server.port, "requests": self.requests, "keys": self.keys, "depth": self.depth,
                 "clients": self.clients, "order": self.order, "allow-misses": self.allow_misses}
        return ["scoria-load", *(f"--{name}={value}" for name, value in flags.items()), *self.templates]

    def rate(self, server: Server) -> float:
        """Returns the requests a second. An error reply or a miss raises an exception."""
        return float(subprocess.run(self.command(server), stdout=subprocess.PIPE, check=True).stdout)

    @contextlib.contextmanager
    def running(self, server: Server) -> Iterator["subprocess.Popen[bytes]"]:
        """Keeps it going in the background, until it is done or the block is left."""
        with subprocess.Popen(self.command(server), stdout=subprocess.DEVNULL) as process:
            try:
                yield process
                if process.poll():
                    raise subprocess.CalledProcessError(process.returncode, process.args)
            finally:
                process.kill()


class Sample(NamedTuple):
    """The costs are for each request."""
    rate: float
    cpu_us: float
    written_bytes: float


def measure(server: Server, load: Load, run: Callable[[Load], float] | None = None) -> Sample:
    """No load pays for the one before. Its own CPU time and bytes include what it leaves to be done afterwards."""
    cpu_s, written = server.cpu_seconds(), server.written_bytes()
    rate = run(load) if run else load.rate(server)
    server.settle()
    return Sample(rate, (server.cpu_seconds() - cpu_s) * 1e6 / load.requests,
                  (server.written_bytes() - written) / load.requests)


def median(samples: Iterable[Sample]) -> Sample:
    return Sample._make(statistics.median(column) for column in zip(*samples))
