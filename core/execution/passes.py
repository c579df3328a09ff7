"""Passes over data in chunks: summarise each chunk, then merge the summaries in a fixed order.

Everything that reads rows does so through here, so a solver is the same whether its chunks are in
memory, on disk or on other machines.
"""

import operator
import os
import pickle
import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from core.execution.resources import cores

T = TypeVar("T")
S = TypeVar("S")

THREADS = cores()
KEPT_IN_MEMORY = 192 * 2**20
_READ_AT_ONCE = 2**30  # Linux cuts a read short at about 2 GiB.


class Machines(Protocol):
    def run(self, work: Callable[[Any], S], items: Sequence[Any]) -> Iterator[S]:
        """The result for each item, in the items' order."""

    def keep(self, chunks: "Chunks[T]") -> "Chunks[T]":
        """The same chunks, computed once."""


class ThisMachine:
    def run(self, work: Callable[[Any], S], items: Sequence[Any]) -> Iterator[S]:
        if len(items) == 1:
            yield work(items[0])
            return
        # A short queue bounds the results that wait for their turn to be merged.
        running: deque[Future[S]] = deque()
        for item in items:
            running.append(_threads().submit(work, item))
            if len(running) > THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def keep(self, chunks: "Chunks[T]") -> "Chunks[T]":
        shelf = _Shelf()
        return Chunks([shelf.put(chunk) for chunk in chunks], shelf.get)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="pass")


os.register_at_fork(after_in_child=_threads.cache_clear)


class _Spans(list[range]):
    """Where a chunk lies in a file."""


class _Shelf:
    """Holds chunks in memory up to a budget, and the rest in a file that dies with the process."""

    def __init__(self) -> None:
        self._room = KEPT_IN_MEMORY
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, chunk: Any) -> Any:
        self._room -= chunk.nbytes
        if self._room >= 0:
            return chunk
        # Arrays are stored beside the pickle, which would copy them once more on the way back.
        arrays: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(chunk, protocol=5, buffer_callback=arrays.append)
        spans = _Spans([self._write(outline), *(self._write(array.raw()) for array in arrays)])
        self._file.flush()
        return spans

    def get(self, item: Any) -> Any:
        if not isinstance(item, _Spans):
            return item
        outline, *arrays = map(self._read, item)
        return pickle.loads(outline, buffers=arrays)

    def _write(self, data: bytes | memoryview) -> range:
        start = self._file.tell()
        return range(start, start + self._file.write(data))

    def _read(self, span: range) -> memoryview:
        data = np.empty(len(span), np.uint8).data
        for at in range(0, len(span), _READ_AT_ONCE):
            os.preadv(self._file.fileno(), [data[at : at + _READ_AT_ONCE]], span.start + at)
        return data


def itself(value: T) -> T:
    return value


@dataclass(frozen=True)
class Chunks(Generic[T]):
    """Chunks that can be read again: `load` makes one from each item."""

    items: Sequence[Any]
    load: Callable[[Any], T] = itself
    machines: Machines = field(default_factory=ThisMachine)

    def map(self, change: Callable[[T], S]) -> "Chunks[S]":
        load = self.load
        return Chunks(self.items, lambda item: change(load(item)), self.machines)

    def regrouped(
        self, keys: Sequence[int], gather: Callable[[Iterator[T], int], S]
    ) -> "Chunks[S]":
        """Each run of as many chunks as there are keys becomes one chunk for each key."""
        load, size = self.load, len(keys)
        groups = [[*self.items[at : at + size]] for at in range(0, len(self), size)]
        pairs = [(group, key) for group in groups for key in keys]
        return Chunks(pairs, lambda pair: gather(map(load, pair[0]), pair[1]), self.machines)

    def beside(self, others: "Chunks[S]") -> "Chunks[tuple[T, S]]":
        """Each chunk with one that was made from it."""
        mine, theirs, pairs = self.load, others.load, [*zip(self.items, others.items, strict=True)]
        return Chunks(pairs, lambda pair: (mine(pair[0]), theirs(pair[1])), self.machines)

    def keep(self) -> "Chunks[T]":
        return self.machines.keep(self)

    def reduce(self, summarise: Callable[[T], S], merge: Callable[[S, S], S] = operator.add) -> S:
        return reduce(merge, self.map(summarise))

    def in_order(self, order: Sequence[int]) -> "Chunks[T]":
        return Chunks([self.items[index] for index in order], self.load, self.machines)

    def __iter__(self) -> Iterator[T]:
        return self.machines.run(self.load, self.items)

    def __len__(self) -> int:
        return len(self.items)


def add_each(left: tuple[Any, ...], right: tuple[Any, ...]) -> Any:
    """Merges summaries that are tuples of things that add."""
    return tuple(map(operator.add, left, right))


@dataclass(frozen=True)
class Runner:
    """Where training runs, how much memory it may plan for, and who hears of its progress."""

    progress: Callable[[str, float], None] = lambda stage, fraction: None
    memory: int = 4 * 2**30
    machines: Machines = field(default_factory=ThisMachine)

    def between(self, start: float, end: float, stage: str | None = None) -> "Runner":
        """A runner for one step, whose progress from 0 to 1 fills this share of the whole."""

        def progress(inner_stage: str, fraction: float) -> None:
            self.progress(stage or inner_stage, start + (end - start) * fraction)

        return Runner(progress, self.memory, self.machines)
