"""the speed of an import and of a full sync, and a replica's lag under load"""

import argparse
import subprocess
import tempfile
import time

from .data import KEYS, SET, fill
from .load import Load
from .report import percentile, print_table
from .servers import Server

PAIRS = (("Redis", "Scoria"), ("Scoria", "Scoria"), ("Redis", "Redis"))
LOAD_REQUESTS = {1: 200_000, 32: 1_000_000}  # By the depth of the pipeline.


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keys", type=int, default=2 * KEYS)


def measure_import(keys: int) -> list[str]:
    with Server("Redis") as redis, tempfile.TemporaryDirectory() as target:
        fill(redis, keys)
        redis.client.call("SAVE")
        started = time.perf_counter()
        subprocess.run(["scoria-admin", "import", redis.path / "dump.rdb", "--dir", target], check=True,
                       capture_output=True)
        return ["`scoria-admin import`", f"{keys / (time.perf_counter() - started):,.0f}", "", ""]


def lag_under_load(primary: Server, replica: Server, depth: int) -> str:
    """From the primary's answer to a write until the replica shows it."""
    lags_ms: list[float] = []
    with Load((SET,), LOAD_REQUESTS[depth], KEYS, depth).running(primary) as load:
        while load.poll() is None:
            mark = b"%d %d" % (depth, len(lags_ms))
            primary.client.call("SET", "mark", mark)
            written = time.perf_counter()
            while replica.client.call("GET", "mark") != mark:
                time.sleep(0.0005)
            lags_ms.append((time.perf_counter() - written) * 1000)
            time.sleep(0.01)
    return f"{percentile(lags_ms, 50):,.1f} / {max(lags_ms):,.0f}"


def measure_pair(primary_name: str, replica_name: str, keys: int) -> list[str]:
    with Server(primary_name, flags=["--repl-diskless-sync-delay", "0"]) as primary, Server(replica_name) as replica:
        fill(primary, keys)
        started = time.perf_counter()
        replica.follow(primary)
        return [f"{replica_name} following {primary_name}", f"{keys / (time.perf_counter() - started):,.0f}",
                *(lag_under_load(primary, replica, depth) for depth in LOAD_REQUESTS)]


def run(options: argparse.Namespace) -> None:
    print_table(["", "Keys loaded a second", "Lag under SET, ms: median / most", "Under SET, pipeline 32"],
                [measure_import(options.keys), *(measure_pair(*pair, options.keys) for pair in PAIRS)])
