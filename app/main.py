"""The API: its routes, and what runs beside them."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import sweeping
from app.audit import routes as audit
from app.audit.effects import routes as effects
from app.console import routes as console
from app.datasets import routes as datasets
from app.errors import UnavailableError
from app.evaluation import routes as evaluation
from app.exports import routes as exports
from app.jobs import routes as jobs
from app.jobs.worker import work
from app.logs import fields, log
from app.models import aliases, revisions
from app.models import routes as models
from app.monitoring import routes as monitoring
from app.prediction_log import routes as prediction_log
from app.predictions import routes as predictions
from app.processes.chores import repeat
from app.processes.supervisor import supervised
from app.protocols import routes as protocols
from app.queries import routes as queries
from app.recording import gauges, recorder
from app.service import Service
from app.state.catalog import Entry, newly_live
from app.web import openapi, swagger
from app.web.proxies import ProxyLinks

# In the order of /docs, where the examples can be run from top to bottom.
ROUTERS = (
    jobs.router,
    predictions.router,
    protocols.router,
    evaluation.router,
    audit.router,
    effects.router,
    prediction_log.router,
    datasets.router,
    queries.router,
    exports.router,
    revisions.router,
    aliases.router,
    models.router,
    monitoring.router,
    console.router,
    swagger.router,
)

# What requests' child processes need, and the serving process does without.
PRELOADED = (
    __name__,
    "core.tables.reading",
    "core.tables.records",
    "core.profile.profiling",
    "core.evaluation.evaluating",
    "core.evaluation.comparison",
    "core.auto.outline",
    "core.audit.drift",
    "core.audit.effects.answer",
    "core.exports.document",
    "core.exports.sql",
    "app.audit.report",
    "app.predictions.bulk.run",
    "app.prediction_log.monitor",
    "app.prediction_log.outcomes",
    "app.queries.running",
)

_CATALOG_POLL_SECONDS = 0.25
_DESCRIPTION = """Post a table, train a linear model on it, and get explained predictions.

To try it, run **Train Model** and then **Predict** with their examples as they stand.
If the service has keys, give one under **Authorize**."""


def create_api(service: Service, *, with_worker: bool) -> FastAPI:
    api = FastAPIOffline(
        title="Lineal",
        version=version("lineal"),
        description=_DESCRIPTION,
        lifespan=partial(_running, service, with_worker),
        docs_url=None,
        redoc_url=None,
        static_url=swagger.ASSETS,
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.service, api.state.stopping = service, False
    api.add_middleware(ProxyLinks)
    for router in ROUTERS:
        api.include_router(router)
    openapi.complete(api)
    return api


@asynccontextmanager
async def _running(service: Service, with_worker: bool, api: FastAPI) -> AsyncIterator[None]:
    stopping = threading.Event()
    repeat(_CATALOG_POLL_SECONDS, "catalog refresh", service.catalog.refresh, stopping)
    repeat(sweeping.SECONDS, "sweeping", partial(_sweep, service), stopping)
    repeat(recorder.FLUSH_SECONDS, "logging predictions", service.recorder.flush, stopping)
    repeat(gauges.REFRESH_SECONDS, "reading the monitors", service.log_gauges.refresh, stopping)
    follower = asyncio.create_task(_follow_catalog(service))
    gc.freeze()  # A full collection would otherwise walk every imported module, mid-request.
    with supervised(partial(work, service.config)) if with_worker else nullcontext():
        yield
        await asyncio.to_thread(service.recorder.close)
    stopping.set()
    follower.cancel()
    service.access_log.flush()


def _sweep(service: Service) -> None:
    service.storage.sweep_scratch()
    sweeping.sign(service.database, service.storage)


async def _follow_catalog(service: Service) -> None:
    """Forgets what is deleted and loads what goes live, so that no caller waits for the store."""
    seen: dict[str, Entry] = {}
    while True:
        if (models := service.catalog.models) is not seen:
            service.scorers.drop_deleted()
            service.judgements.drop_deleted()
            service.meters.keep_models(models)
            await _warm(service, newly_live(seen, models))
            seen = models
        await asyncio.sleep(_CATALOG_POLL_SECONDS)


async def _warm(service: Service, names: list[str]) -> None:
    room: int = service.config.model_cache_bytes // 2
    for name in names:
        try:
            room -= (await service.scorers.get(name)).scorer.size
            log.debug("model loaded", extra=fields(model=name))
        except Exception as error:
            log.warning("model not loaded", extra=fields(model=name, error=type(error).__name__))
            if isinstance(error, UnavailableError):
                return
        if room <= 0:
            return
