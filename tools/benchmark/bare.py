"""Runs scoria-bare, whose source is in tools/bare: the same loads on RocksDB alone."""

import os
import shlex
import subprocess

from .load import Load
from .servers import Server


class Bare(Server):
    """Measured like a server, but it takes each load on its standard input."""

    def __init__(self, memory_mb: int):
        super().__init__("Bare RocksDB")
        self._command = ["scoria-bare", "--maxmemory", f"{memory_mb}mb", "--dir", str(self.path)]
        self._is_cold = False

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def drop_page_cache(self) -> None:
        super().drop_page_cache()
        self._is_cold = True

    def rate(self, load: Load) -> float:
        """A thread for each core, or for each client if the reads will wait for the disk."""
        assert self.process.stdin and self.process.stdout
        flags = {"requests": load.requests, "keys": load.keys, "order": load.order,
                 "threads": load.clients if self._is_cold else os.cpu_count()}
        line = shlex.join([*(f"--{name}={value}" for name, value in flags.items()), *load.templates])
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()
        self._is_cold = False
        return float(self.process.stdout.readline())
