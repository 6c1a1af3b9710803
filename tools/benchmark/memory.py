"""peak resident memory under the loads that strain a small maxmemory"""

import argparse
import itertools
import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Iterable, Iterator

from .client import Client, Command, msets
from .load import ENDLESS, Load
from .report import print_table
from .servers import Server

MB = 1 << 20


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("loads", nargs="*", help=f"any of: {' '.join(LOADS)}")
    parser.add_argument("--seconds", type=int, default=20, help="of each load that has no end of its own")


def small_keys(count: int, value_bytes: int = 200) -> Iterator[Command]:
    return msets((b"key:%012d" % i, random.randbytes(value_bytes)) for i in range(count))


def fill_caches(server: Server, memory_mb: int) -> None:
    server.client.pipe(small_keys(memory_mb * 500, 2000), depth=5)


def together(server: Server, clients: int, work: Callable[[Client], object]) -> None:
    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(work, [Client(server.port) for _ in range(clients)]))


def rounds(seconds: int) -> Iterator[int]:
    end = time.monotonic() + seconds
    return itertools.takewhile(lambda _: time.monotonic() < end, itertools.count())


def refused(server: Server, commands: Iterable[Command]) -> None:
    """Sends what the server may well refuse, on a connection that it may close."""
    client = Client(server.port)
    for command in commands:
        try:
            client.call(*command)
        except (RuntimeError, OSError):
            pass


def idle(server: Server, _: int) -> None:
    clients = [Client(server.port) for _ in range(3000)]
    for i, client in enumerate(clients):
        value = random.randbytes(60_000)
        client.call("SET", i, value)
        assert client.call("GET", i) == value


def publish(server: Server, _: int) -> None:
    clients = [Client(server.port) for _ in range(1000)]
    for client in clients:
        client.call("SUBSCRIBE", "news")
    message = random.randbytes(MB)
    server.client.call("PUBLISH", "news", message)
    for client in clients:
        assert client.call("PING") == [b"message", b"news", message]


def readers(server: Server, seconds: int) -> None:
    value = random.randbytes(10 * MB)
    server.client.pipe((("SET", i, value) for i in range(5)), depth=1)

    def read(client: Client) -> None:
        for i in rounds(seconds):
            assert client.call("GET", i % 5) == value

    together(server, 50, read)


def writers(server: Server, seconds: int) -> None:
    value = random.randbytes(10 * MB)
    together(server, 50, lambda client: [client.call("SET", i % 5, value) for i in rounds(seconds // 4)])


def elements(server: Server, _: int) -> None:
    for _ in range(40):
        server.client.call("RPUSH", "list", random.randbytes(15 * MB))
    server.settle()


def types(server: Server, seconds: int) -> None:
    def commands() -> Iterator[Command]:
        for _ in rounds(seconds):
            key, word = random.randrange(200), random.randbytes(100)
            batch: list[Command] = [
                ("SET", word[:8], word, "EX", 1000), ("HSET", f"h{key}", word[:8], word),
                ("RPUSH", f"l{key}", word), ("SADD", f"s{key}", word), ("ZADD", f"z{key}", key, word),
                ("XADD", f"x{key}", "*", "f", word), ("PFADD", f"p{key}", word), ("BF.ADD", f"b{key}", word),
                ("SETBIT", f"m{key}", random.randrange(1 << 20), 1)]
            yield from batch

    together(server, 50, lambda client: client.pipe(commands(), depth=90))


def names(server: Server, _: int) -> None:
    for command in ("WATCH", "SUBSCRIBE"):
        refused(server, ((command, random.randbytes(MB)) for _ in range(150)))


def scripts(server: Server, _: int) -> None:
    many = "local t = {} for i = 1, 150 do t[i] = ARGV[1] end "
    sparse = "cjson.encode_sparse_array(false, 0) return cjson.encode({[%s] = 1})"
    sources = [many + "redis.log(0, unpack(t))", many + "redis.call('RPUSH', 'l', unpack(t))", sparse % "3e7",
               sparse % "2e9"]
    refused(server, (("EVAL", source, 0, random.randbytes(MB)) for source in sources))


def shrink(server: Server, seconds: int) -> None:
    server.client.call("CONFIG", "SET", "maxmemory", "1gb")
    fill_caches(server, 600)
    with Load(("SET key:{k} {v:200}", "GET key:{k}"), ENDLESS, 1_000_000, depth=16, allow_misses=True).running(server):
        time.sleep(2)
        server.client.call("CONFIG", "SET", "maxmemory", "128mb")
        time.sleep(3)
        server.forget_peak()
        time.sleep(seconds)


def multi(server: Server, _: int) -> None:
    sets = [("SET", b"key:%012d" % i, random.randbytes(20)) for i in range(300_000)]
    server.client.pipe([("MULTI",), *sets, ("EXEC",)], depth=len(sets) + 2)


def purge(server: Server, _: int) -> None:
    server.client.pipe(small_keys(400_000, 20), depth=20)
    script = "local all = redis.call('KEYS', 'key:*') for _, k in ipairs(all) do redis.call('DEL', k) end return #all"
    assert server.client.call("EVAL", script, 0) == 400_000


def lrange(server: Server, _: int) -> None:
    server.client.pipe((("RPUSH", "list", random.randbytes(1000)) for _ in range(80 * MB // 1000)))
    reply = server.client.call("LRANGE", "list", 0, -1)
    assert isinstance(reply, list) and len(reply) == 80 * MB // 1000


LOADS: dict[str, tuple[str, int, Callable[[Server, int], None]]] = {
    "idle": ("3,000 connections, idle after one 60 KB SET and GET each", 256, idle),
    "publish": ("One PUBLISH of 1 MB to 1,000 subscribers", 256, publish),
    "readers": ("50 clients reading 10 MB values", 256, readers),
    "writers": ("50 clients writing 10 MB values", 256, writers),
    "elements": ("One client pushing 40 elements of 15 MB", 128, elements),
    "types": ("50 clients writing small values of every type", 64, types),
    "names": ("WATCH and SUBSCRIBE of 150 names of 1 MB", 64, names),
    "scripts": ("Scripts that pass one 1 MB string 150 times, or encode a sparse array", 64, scripts),
    "shrink": ("From 3 s after `maxmemory` is lowered from 1gb, under load", 128, shrink),
    "multi": ("A MULTI of 300,000 SETs", 256, multi),
    "purge": ("A script that deletes 400,000 keys by prefix", 256, purge),
    "lrange": ("An LRANGE of 80 MB", 256, lrange),
}


def measure(name: str, seconds: int) -> list[str]:
    title, memory_mb, load = LOADS[name]
    with Server("Scoria", memory_mb) as server:
        fill_caches(server, memory_mb)
        load(server, seconds)
        peak_mb = server.peak_resident_mb()
        return [title, str(memory_mb), f"{peak_mb:.0f}", f"{peak_mb / memory_mb:.2f}",
                server.client.info("evicted_clients")]


def run(options: argparse.Namespace) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print_table(["Load, on full caches", "`maxmemory`, MB", "Peak resident, MB", "Ratio", "Clients closed"],
                (measure(name, options.seconds) for name in options.loads or LOADS))
