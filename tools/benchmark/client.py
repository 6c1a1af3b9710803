"""Enough of a client to load data and to time pipelines."""

import itertools
import socket
import time
from typing import Iterable, Iterator, Sequence, TypeVar, Union

Word = Union[str, bytes, int]
Command = Sequence[Word]
Reply = Union[None, int, bytes, list["Reply"]]
T = TypeVar("T")


def encode(command: Command) -> bytes:
    words = [word if isinstance(word, bytes) else str(word).encode() for word in command]
    return b"*%d\r\n" % len(words) + b"".join([b"$%d\r\n%b\r\n" % (len(word), word) for word in words])


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(itertools.islice(rest, size)):
        yield batch


def msets(pairs: Iterable[tuple[Word, Word]]) -> Iterator[Command]:
    return (["MSET", *itertools.chain.from_iterable(batch)] for batch in batches(pairs, 100))


class Client:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def call(self, *command: Word) -> Reply:
        self._socket.sendall(encode(command))
        return self._read()

    def info(self, field: str) -> str:
        text = self.call("INFO")
        assert isinstance(text, bytes)
        return text.decode().split(f"\n{field}:")[1].split("\r")[0]

    def ask(self, commands: Iterable[Command], depth: int = 1000) -> Iterator[Reply]:
        for batch in batches(commands, depth):
            self._socket.sendall(b"".join(map(encode, batch)))
            yield from (self._read() for _ in batch)

    def pipe(self, commands: Iterable[Command], depth: int = 1000) -> float:
        """Returns the seconds spent waiting for the server. The replies are only searched for errors."""
        return sum(self.exchange(b"".join(map(encode, batch))) for batch in batches(commands, depth))

    def exchange(self, requests: bytes) -> float:
        """The same, for requests that are encoded already."""
        started = time.perf_counter()
        self._socket.sendall(requests + b"PING\r\n")
        replies = bytearray(b"\r\n")
        while not replies.endswith(b"+PONG\r\n"):
            replies += self._receive()
        seconds = time.perf_counter() - started
        for code in (b"ERR ", b"OOM ", b"WRONGTYPE ", b"NOGROUP "):
            if (error := replies.find(b"\r\n-" + code)) >= 0:
                raise RuntimeError(replies[error:error + 200])
        return seconds

    def _receive(self) -> bytes:
        if received := self._socket.recv(1 << 20):
            return received
        raise ConnectionError("the server has gone")

    def _read(self) -> Reply:
        line = self._replies.readline()
        kind, rest = line[:1], line[1:-2]
        if kind == b"+":
            return rest
        if kind == b":":
            return int(rest)
        if kind == b"$":
            return None if int(rest) < 0 else self._replies.read(int(rest) + 2)[:-2]
        if kind == b"*":
            return None if int(rest) < 0 else [self._read() for _ in range(int(rest))]
        raise RuntimeError(line or "the server has gone")
