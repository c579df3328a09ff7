"""Passes on a Dask cluster. Each worker reads its own parts of the table and keeps its chunks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import cloudpickle
from distributed import Client

from core.execution.passes import Chunks

T = TypeVar("T")

_FETCHED_AT_ONCE = 8


@dataclass(frozen=True)
class Cluster:
    """The scheduler knows how each chunk was made, so it remakes those of a worker that dies."""

    client: Client

    def run(self, work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        futures = self._submit(work, items)
        while futures:
            yield from self.client.gather(futures[:_FETCHED_AT_ONCE])  # type: ignore[no-untyped-call]
            del futures[:_FETCHED_AT_ONCE]

    def keep(self, chunks: Chunks[T]) -> Chunks[T]:
        if len(chunks) == 1:  # There is nothing to share out, and each pass would cost a journey.
            return Chunks(list(chunks))
        return Chunks(self._submit(chunks.load, chunks.items), machines=self)

    def _submit(self, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        # A task of its own, so that it travels once to each worker. As a keyword argument, a large
        # one would be filed under the keyword's name, where every pass of every job would meet.
        # It stays bytes: an object fills its caches as it works, which breaks sending it on.
        shared = self.client.submit(bytes, cloudpickle.dumps(work), pure=False)
        return list(self.client.map(_call, [shared] * len(items), items, pure=False))


def _call(work: bytes, item: Any) -> Any:
    return _unpickled(work)(item)


@lru_cache(maxsize=2)
def _unpickled(work: bytes) -> Any:
    return cloudpickle.loads(work)
