"""The parts of a running API process, as routes receive them."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import Annotated, ParamSpec, TypeVar, cast

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request
from fastapi.concurrency import contextmanager_in_threadpool

from app.database import Database
from app.errors import DamagedError, NotFoundError
from app.logs import AccessLog
from app.meters import Meters
from app.processes import children
from app.settings import Config
from app.state.catalog import Catalog
from app.state.judgements import Judgements
from app.state.queue import JobQueue
from app.state.scorers import Scorers
from app.storage import Storage
from app.sweeping import named_files

P = ParamSpec("P")
T = TypeVar("T")

# JSON up to this size is handled on the event loop, which it holds for milliseconds.
_SMALL_BYTES = 1 << 20


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.storage = Storage(config.data_dir, config.storage_url)
        self.database = Database(config)
        self.queue = JobQueue(self.database)
        self.catalog = Catalog(self.database)
        self.scorers = Scorers(self.catalog, self.storage, config.model_cache_bytes)
        self.judgements = Judgements(self.catalog)
        self.meters = Meters()
        self.access_log = AccessLog()
        self.draining = False
        self._budget = children.Budget(
            config.request_seconds, config.request_memory_bytes, "LINEAL_REQUEST"
        )
        self._child_slots = CapacityLimiter(config.request_processes)

    def scratch(self) -> AbstractAsyncContextManager[Path]:
        """`Storage.scratch` for a route. Deleting a large file would hold up the event loop."""
        return contextmanager_in_threadpool(self.storage.scratch())

    async def in_child(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls a module-level function in a child process. Arguments and result must pickle."""
        work = partial(function, *args, **kwargs)
        return await to_thread.run_sync(self._run_child, work, limiter=self._child_slots)

    async def for_body(
        self, body: bytes, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Calls a function that works through `body`: here if that is small, else in a child."""
        if len(body) <= _SMALL_BYTES:
            return function(*args, **kwargs)
        return await self.in_child(function, *args, **kwargs)

    def _run_child(self, work: Callable[[], T]) -> T:
        try:
            return children.run(work, self._budget, self.storage)
        except DamagedError as error:
            with self.database.session() as session:
                if error.missing_key is None or error.missing_key in named_files(session):
                    raise
            kind = "dataset" if error.missing_key.startswith("datasets/") else "model"
            detail = f"The {kind} was deleted while it was being read."
            raise NotFoundError(f"{kind}_not_found", detail) from error


async def _current(request: Request) -> Service:
    return cast(Service, request.app.state.service)


CurrentService = Annotated[Service, Depends(_current)]
