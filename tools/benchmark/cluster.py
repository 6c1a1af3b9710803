"""what cluster mode costs, the rate and the pause of a move, the time to fail over, and the load on etcd"""

import argparse
import contextlib
import json
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterator

from .client import Client
from .data import GET, SET
from .load import Load
from .report import print_table
from .servers import Server, unused_port

# Its slot is among the last, which are the first to leave a shard that has all.
PROBE = "a"
PARTS = ("cost", "moves", "failover", "etcd")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--data-mb", type=int, default=1000, help="of each data set. Half of it moves")


class Etcd:
    def __init__(self, url: str) -> None:
        self.url = url

    def node(self) -> Server:
        return Server("Scoria", 512, flags=["--cluster-enabled", "yes", "--cluster-etcd", self.url])

    def admin(self, command: str, *words: str | Server) -> None:
        named = [word if isinstance(word, str) else f"127.0.0.1:{word.port}" for word in words]
        subprocess.run(["scoria-admin", "cluster", command, "--etcd", self.url, *named], check=True,
                       stdout=subprocess.DEVNULL)

    def get(self, path: str, body: bytes | None = None) -> str:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path, body) as reply:
            return str(reply.read().decode())

    def count(self, metric: str) -> float:
        lines = self.get("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(metric))


@contextlib.contextmanager
def running_etcd() -> Iterator[Etcd]:
    url, peer = (f"http://127.0.0.1:{unused_port()}" for _ in range(2))
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen(
            ["etcd", "--data-dir", directory, "--listen-client-urls", url, "--advertise-client-urls", url,
             "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", f"default={peer}"],
            stderr=subprocess.DEVNULL) as process:
        try:
            etcd = Etcd(url)
            while process.poll() is None:
                time.sleep(0.1)
                with contextlib.suppress(OSError):
                    if json.loads(etcd.get("/health"))["health"] == "true":
                        break
            yield etcd
        finally:
            process.kill()


def longest_gap(old: Server, new: Server, hand_over: Callable[[], object]) -> float:
    """The most seconds between two acknowledged writes of a key, while it passes from one server to another."""
    longest, last = 0.0, time.perf_counter()
    at_old, at_new = Client(old.port), Client(new.port)

    def writes(client: Client) -> bool:
        try:
            return client.call("INCR", PROBE) is not None
        except (OSError, RuntimeError):
            return False

    with ThreadPoolExecutor() as pool:
        handing_over = pool.submit(hand_over)
        while True:
            if writes(at_old):
                longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
            elif writes(at_new):
                longest = max(longest, time.perf_counter() - last)
                handing_over.result()
                return longest
            if handing_over.done():
                handing_over.result()
            time.sleep(0.002)


def measure_move(title: str, template: str, key_bytes: int, data_mb: int) -> list[str]:
    with running_etcd() as etcd, etcd.node() as source, etcd.node() as target:
        etcd.admin("create", source)
        etcd.admin("add", target)
        keys = (data_mb << 20) // key_bytes
        Load((template,), keys, keys, depth=16, clients=16, order="each").rate(source)
        source.settle()
        times: list[float] = []

        def rebalance() -> None:
            started, watcher = time.perf_counter(), Client(target.port)
            with ThreadPoolExecutor() as pool:
                admin = pool.submit(etcd.admin, "rebalance")
                for wanted in ("active_tasks:1", "active_tasks:0"):
                    while wanted not in str(watcher.call("CLUSTER", "INFO")) and not admin.done():
                        time.sleep(0.01)
                    times.append(time.perf_counter() - started)
                admin.result()
            times.append(time.perf_counter() - started)

        pause_s = longest_gap(source, target, rebalance)
        moved = int(str(target.client.call("DBSIZE")))
        moving_s = times[1] - times[0]
        return [title, f"{moved * key_bytes / 1e6 / moving_s:,.0f}", f"{moved / moving_s:,.0f}",
                f"{pause_s * 1000:,.0f}", f"{times[0]:.1f} / {moving_s:.1f} / {times[2] - times[1]:.1f}"]


def measure_failover(is_planned: bool) -> float:
    with running_etcd() as etcd, etcd.node() as primary, etcd.node() as replica:
        etcd.admin("create", "--replicas", "1", primary, replica)
        return longest_gap(primary, replica, (lambda: etcd.admin("failover", replica)) if is_planned
                           else primary.process.kill)


def measure_etcd(shards: int, seconds: int = 20) -> list[str]:
    with running_etcd() as etcd, contextlib.ExitStack() as stack:
        etcd.admin("create", "--replicas", "1", *(stack.enter_context(etcd.node()) for _ in range(2 * shards)))
        metrics = ('grpc_server_started_total{grpc_method="Txn"', "etcd_server_proposals_committed_total",
                   "process_cpu_seconds_total")
        before = [etcd.count(metric) for metric in metrics]
        time.sleep(seconds)
        reads, writes, cores = [(etcd.count(metric) - earlier) / seconds for metric, earlier in zip(metrics, before)]
        stored = json.loads(etcd.get("/v3/kv/range", b'{"key": "AA==", "range_end": "AA=="}'))["kvs"][0]["value"]
    return [str(shards), f"{reads:.1f}", f"{writes:.1f}", f"{cores * 1000:.1f}", f"{len(stored) * 3 // 4:,}"]


def measure_cost(rounds: int = 12, keys: int = 200_000) -> Iterator[list[str]]:
    """Two processes of one program differ by more than is to be measured, so each round has new ones."""
    loads = {"SET": Load((SET,), 50_000, keys), "GET": Load((GET,), 50_000, keys),
             "SET, pipeline 32": Load((SET,), 300_000, keys, 32), "GET, pipeline 32": Load((GET,), 600_000, keys, 32)}
    rates = defaultdict(list)
    for number in range(rounds):
        for mode in ("yes", "no") if number % 2 else ("no", "yes"):
            with Server("Scoria", flags=["--cluster-enabled", mode]) as server:
                Load((SET,), keys, keys, depth=32, order="each").rate(server)
                for title, load in loads.items():
                    server.settle()
                    rates[title, mode].append(load.rate(server))
    for title in loads:
        ratios = [ours / other for ours, other in zip(rates[title, "yes"], rates[title, "no"])]
        yield [title, *(f"{ratio:.2f}" for ratio in statistics.quantiles(ratios))]


def run(options: argparse.Namespace) -> None:
    if "cost" in options.only:
        print_table(["A cluster of one, over a plain server", "Lower quartile", "Median", "Upper quartile"],
                    measure_cost())
    if "moves" in options.only:
        hash_template = "HSET k{k} " + " ".join(f"f{i} {{v:1000}}" for i in range(100))
        data_sets = (("Strings of 100 bytes", "SET k{k} {v:100}", 108, options.data_mb // 4),
                     ("Strings of 1,000 bytes", "SET k{k} {v:1000}", 1008, options.data_mb),
                     ("Hashes of 100 KB", hash_template, 100_300, options.data_mb))
        print_table(["A move", "MB a second", "Keys a second", "Pause, ms", "Seconds to weigh / move / delete"],
                    (measure_move(*data_set) for data_set in data_sets))
    if "failover" in options.only:
        print_table(["Failover", "Writes stop for, ms: median of three"],
                    ([title, f"{statistics.median(measure_failover(is_planned) for _ in range(3)) * 1000:,.0f}"]
                     for title, is_planned in (("Planned", True), ("The primary is killed", False))))
    if "etcd" in options.only:
        print_table(["Shards of two", "Reads of etcd a second", "Writes", "Its CPU, ms a second", "Bytes in the map"],
                    (measure_etcd(shards) for shards in (1, 10)))
