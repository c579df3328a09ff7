"""Passes on a Dask cluster. Each worker reads its own parts of the table and keeps its chunks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cloudpickle
from distributed import Client

from core.passes import Chunks

T = TypeVar("T")


@dataclass(frozen=True)
class Cluster:
    """The scheduler knows how each chunk was made, so it remakes those of a worker that dies."""

    client: Client

    def run(self, work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        futures = self._submit(work, items)[::-1]
        while futures:
            yield futures.pop().result()

    def keep(self, chunks: Chunks[T]) -> Chunks[T]:
        return Chunks(self._submit(chunks.load, chunks.items), machines=self)

    def _submit(self, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        # Pickled once here, or Dask would search and pickle it again for every chunk.
        return list(self.client.map(_call, items, work=cloudpickle.dumps(work), pure=False))


def _call(item: Any, work: bytes) -> Any:
    return cloudpickle.loads(work)(item)
