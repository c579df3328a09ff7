"""Compiled scorers, kept in memory up to a size. Only the event loop touches the cache."""

import asyncio
from collections import OrderedDict
from typing import Any

from anyio import to_thread

from app.errors import DamagedError
from app.state.catalog import Catalog, Version
from app.storage import Storage
from core.scoring.predictor import Predictor
from core.scoring.scorer import Scorer


class Served:
    """A version, ready to score. Sent to a child process, it is compiled again there."""

    def __init__(self, version: Version, predictor: Predictor) -> None:
        self.version = version
        self.scorer = Scorer(predictor)
        self.inputs = tuple(self.scorer.inputs.fields)
        self.identity = {"model": version.model, "version": version.number}
        self.heading = {**self.identity, **self.scorer.header}
        self._lean = (
            Served(version, predictor.without_uncertainty()) if predictor.uncertainty else None
        )

    def to_send(self, interval: float | None = None) -> "Served":
        """For a child. Only textbook intervals need the covariance, which may be many megabytes."""
        return self if interval else self._lean or self

    def __reduce__(self) -> tuple[Any, ...]:
        return Served, (self.version, self.scorer.predictor)


class Scorers:
    def __init__(self, catalog: Catalog, storage: Storage, max_bytes: int) -> None:
        self._catalog = catalog
        self._storage = storage
        self._max_bytes = max_bytes
        self._by_file: OrderedDict[str, Served] = OrderedDict()
        self._loading: dict[str, asyncio.Task[Served]] = {}

    async def get(self, ref: str) -> Served:
        # An unknown ref may be a version that another replica has only just published.
        version = self._catalog.peek(ref) or await to_thread.run_sync(self._catalog.resolve, ref)
        key = version.file.key
        if served := self._by_file.get(key):
            self._by_file.move_to_end(key)
            return served
        if key not in self._loading:
            self._loading[key] = asyncio.create_task(self._load(version))
        try:
            return await asyncio.shield(self._loading[key])
        except DamagedError:
            if await to_thread.run_sync(self._catalog.resolve, ref) == version:
                raise
            return await self.get(ref)  # It was deleted meanwhile, and the ref has moved on.

    def drop_deleted(self) -> None:
        for key, served in list(self._by_file.items()):
            if self._catalog.peek(f"{served.version.model}@{served.version.number}") is None:
                del self._by_file[key]

    async def _load(self, version: Version) -> Served:
        try:
            served = await to_thread.run_sync(
                lambda: Served(version, version.file.load(self._storage).predictor)
            )
        finally:
            del self._loading[version.file.key]
        size = served.scorer.size + sum(kept.scorer.size for kept in self._by_file.values())
        while self._by_file and size > self._max_bytes:
            size -= self._by_file.popitem(last=False)[1].scorer.size
        self._by_file[version.file.key] = served
        return served
