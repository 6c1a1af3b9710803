"""backup, restore and replay, in a folder and in S3, and what the archive costs a writer"""

import argparse
import contextlib
import functools
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence

from .client import encode, msets
from .data import KEYS, SET, key
from .load import Load
from .report import print_table
from .servers import Server, unused_port

VALUE_BYTES = 1000


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--megabytes", type=int, default=5000, help="it needs three times this on the disk")
    parser.add_argument("--requests", type=int, default=2_000_000, help="of the writer, in each run")
    parser.add_argument("--rounds", type=int, default=3)


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[str]:
    """Gives a bucket, and points AWS's variables at it."""
    address = f"127.0.0.1:{unused_port()}"
    user, password = "bench", os.urandom(8).hex()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(AWS_ENDPOINT_URL=f"http://{address}", AWS_ACCESS_KEY_ID=user, AWS_SECRET_ACCESS_KEY=password,
                      AWS_REGION="us-east-1")
    (folder / "objects/bench").mkdir(parents=True)
    settings = {"PATH": os.environ["PATH"], "HOME": str(folder), "MINIO_BROWSER": "off", "MINIO_UPDATE": "off",
                "MINIO_CALLHOME_ENABLE": "off", "MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password}
    with subprocess.Popen(["minio", "server", "--address", address, folder / "objects"], env=settings,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            admin("list", "s3://bench")  # Which tries again until it is answered.
            yield "s3://bench"
        finally:
            process.kill()


def admin(*words: object) -> tuple[float, str]:
    """Returns the seconds that it took, and what it said."""
    started = time.perf_counter()
    done = subprocess.run(["scoria-admin", *map(str, words)], check=True, stdout=subprocess.PIPE, text=True)
    return time.perf_counter() - started, done.stdout


def write(server: Server, numbers: range) -> None:
    server.client.pipe(msets((key(i), os.urandom(VALUE_BYTES)) for i in numbers), depth=10)
    server.settle()


def seconds_to_copy(server: Server, target: Path) -> float:
    started = time.perf_counter()
    subprocess.run(["cp", "-r", "--reflink=never", server.path / "rocksdb", target], check=True)
    subprocess.run(["sync", "--file-system", target], check=True)
    seconds = time.perf_counter() - started
    shutil.rmtree(target)
    return seconds


def measure_nights(server: Server, keys: int, repository: str, flags: Sequence[object], scratch: Path) -> list[str]:
    """Between the two nights, a hundredth of the keys are overwritten, evenly."""
    megabytes = server.table_bytes() / 1e6
    copy = seconds_to_copy(server, scratch / "copy")
    first, _ = admin("backup", "--port", server.port, "--to", repository, *flags)
    write(server, range(0, keys, 100))
    second, said = admin("backup", "--port", server.port, "--to", repository, *flags)
    restore, _ = admin("restore", "--from", repository, "--dir", scratch / "restored", *flags)
    shutil.rmtree(scratch / "restored")
    new_megabytes = int(said.split("of which ")[1].split()[0]) / 1e6
    return [*(f"{megabytes / seconds:,.0f} ({copy / seconds:.2f})" for seconds in (first, restore)),
            f"{new_megabytes:,.0f} MB in {second:.1f} s"]


def nights(megabytes: int, scratch: Path, key_flags: Sequence[object]) -> Iterator[list[str]]:
    keys = megabytes * 1_000_000 // (VALUE_BYTES + len(key(0)))
    with Server("Scoria", memory_mb=1024) as server:
        write(server, range(keys))
        for name, flags in (("", ()), (", encrypted", key_flags)):
            yield ["A folder" + name, *measure_nights(server, keys, str(scratch / "folder"), flags, scratch)]
            shutil.rmtree(scratch / "folder")
            with minio(scratch / "minio") as bucket:
                yield ["MinIO" + name, *measure_nights(server, keys, bucket, flags, scratch)]
            shutil.rmtree(scratch / "minio")


def rate_of_clients(server: Server, requests: int) -> float:
    return Load((SET,), requests, 10**9).rate(server)


def rate_of_pipe(server: Server, requests: int, commands: Path) -> float:
    with commands.open("rb") as file:
        started = time.perf_counter()
        subprocess.run(["redis-cli", "-p", str(server.port), "--pipe"], stdin=file, check=True, capture_output=True)
    return requests / (time.perf_counter() - started)


def measure_archive(writer: Callable[[Server], float], requests: int, places: Iterable[str],
                    scratch: Path) -> list[str]:
    plain, archived, replayed = [], [], []
    for place in places:
        with Server("Scoria") as server:
            plain.append(writer(server))
        flags = ["--backup-dir", place, "--backup-key-file", str(scratch / "key"), "--backup-archive-hours", "1"]
        with Server("Scoria", flags=flags) as server:
            while server.client.info("backup_last_status") != "ok":
                time.sleep(0.1)
            archived.append(writer(server))
            server.stop()
        seconds, _ = admin("restore", "--from", place, "--key-file", scratch / "key", "--dir", scratch / "restored",
                           "--until", "latest")
        shutil.rmtree(scratch / "restored")
        replayed.append(requests / seconds)
    without, rate, replay = (statistics.median(rates) for rates in (plain, archived, replayed))
    return [f"{without:,.0f}", f"{rate:,.0f} ({rate / without:.2f})", f"{replay:,.0f} ({replay / rate:.1f})"]


def archives(requests: int, rounds: int, scratch: Path) -> Iterator[list[str]]:
    commands = scratch / "commands"
    with commands.open("wb") as file:
        file.writelines(encode(["SET", key(random.randrange(KEYS)), os.urandom(100)]) for _ in range(requests))
    writers = (("50 clients", requests // 6, functools.partial(rate_of_clients, requests=requests // 6)),
               ("one long pipeline", requests, functools.partial(rate_of_pipe, requests=requests, commands=commands)))
    with minio(scratch / "minio") as bucket:
        for name, repository in (("A folder", str(scratch / "folder")), ("MinIO", bucket)):
            for label, count, writer in writers:
                places = (f"{repository}/{count}-{number}" for number in range(rounds))
                yield [f"{name}, {label}", *measure_archive(writer, count, places, scratch)]


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="scoria-bench-") as folder:
        scratch = Path(folder)
        key_file = scratch / "key"
        admin("keygen", key_file)
        if options.megabytes > 0:
            print_table(["Repository", "Backup, MB a second (of `cp`)", "Restore", "The second night"],
                        nights(options.megabytes, scratch, ("--key-file", key_file)))
        if options.rounds > 0:
            print_table(["Encrypted archive", "SETs a second, without", "With it (ratio)", "Replayed (ratio)"],
                        archives(options.requests, options.rounds, scratch))
