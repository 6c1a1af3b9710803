"""The three servers, each in a directory of its own, on loopback."""

import contextlib
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

from .client import Client

NAMES = ("Scoria", "Redis", "Kvrocks")


def settings(name: str, memory_mb: int, appendfsync: str) -> list[str]:
    if name == "Scoria":
        return ["scoria-server", "--maxmemory", f"{memory_mb}mb", "--appendfsync", appendfsync]
    if name == "Redis":
        return ["redis-server", "--maxmemory", f"{memory_mb}mb", "--save", "", "--appendonly", "yes",
                "--appendfsync", appendfsync]
    return ["kvrocks", "--workers", "2", "--rocksdb.compression", "lz4", "--rocksdb.block_cache_size", str(memory_mb),
            "--rocksdb.write_options.sync", "yes" if appendfsync == "always" else "no"]


def unused_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Server:
    """A context manager. Leaving it stops the server and removes its data."""

    def __init__(self, name: str, memory_mb: int = 2048, appendfsync: str = "everysec", flags: Sequence[str] = (),
                 program: Sequence[str] = ()):
        self.name = name
        self.port = unused_port()
        self._directory = tempfile.TemporaryDirectory(prefix="scoria-bench-")
        self.path = Path(self._directory.name)
        usual_program, *usual_flags = settings(name, memory_mb, appendfsync)
        self._command = [*(program or [usual_program]), *usual_flags, *flags,
                         "--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(self.path)]

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._directory.cleanup()

    def start(self) -> None:
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                self.client = Client(self.port)
                self.client.call("PING")
                return
            except (OSError, RuntimeError):
                time.sleep(0.05)
        raise RuntimeError(f"{self.name} did not start")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def follow(self, primary: "Server") -> None:
        """Returns when the full sync is over."""
        self.client.call("REPLICAOF", "127.0.0.1", primary.port)
        while self.client.info("master_link_status") != "up":
            time.sleep(0.01)

    def compact(self) -> None:
        self.client.call("COMPACT")
        while self.name == "Kvrocks":  # Which answers before it has finished.
            time.sleep(0.5)
            if self.client.info("is_compacting") == "no":
                break

    def settle(self) -> None:
        """Waits out the flushes, compactions and rewrites that earlier work has set off."""
        while True:
            before = self.cpu_seconds()
            time.sleep(0.3)
            is_rewriting = self.name == "Redis" and self.client.info("aof_rewrite_in_progress") != "0"
            if not is_rewriting and self.cpu_seconds() - before < 0.03:
                return

    def drop_page_cache(self) -> None:
        for path in filter(Path.is_file, self.path.rglob("*")):
            with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
                os.fsync(file)
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def fill_page_cache(self) -> None:
        """A virtual machine's host may take back pages that have lain unused."""
        for path in filter(Path.is_file, self.path.rglob("*")):
            with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
                while file.read(1 << 20):
                    pass

    def table_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.path.rglob("*.sst"))

    def directory_bytes(self) -> int:
        """du carries on, though it complains, when a file goes from under it."""
        return int(subprocess.run(["du", "-sB1", self.path], capture_output=True, check=False).stdout.split()[0])

    def peak_resident_mb(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def forget_peak(self) -> None:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def written_bytes(self) -> int:
        """What it has written to files. Those of a child that has ended, such as Redis's rewrites, count too."""
        return int(Path(f"/proc/{self.process.pid}/io").read_text().split("\nwrite_bytes:")[1].split()[0])
