import asyncio
import time
from contextlib import nullcontext
from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Request, Response

from app.errors import UnavailableError
from app.jobs.repeating import Earlier
from app.jobs.schemas import RetrainRequest, TrainRequest, Waiting
from app.jobs.submission import submit
from app.models.revisions import request_of_its_job
from app.models.routes import NamedVersion
from app.models.schemas import ModelName
from app.service import CurrentService, Service
from app.state import erasure, jobs
from app.state.jobs import Job, Status
from app.web.bodies import read_json
from app.web.callers import held_open
from app.web.examples import HOUSES
from app.web.headers import IdempotencyKey
from app.web.openapi import json_body, problems
from app.web.pages import Cursor, Limit, Page

router = APIRouter(tags=["training"])

JobId = Annotated[str, Path(alias="id", description="As `POST /models/{name}/train` gave it.")]

_HOUSES = {"target": "price", "rows": HOUSES}


@router.post(
    "/models/{name}/train",
    status_code=202,
    responses=problems(404, 409, 413, 429),
    openapi_extra=json_body(
        TrainRequest,
        linear={"type": "linear", **_HOUSES},
        ridge={"type": "ridge", "lambda": 0.1, **_HOUSES},
        gradient_descent={"type": "linear", "solver": "batch", **_HOUSES},
    ),
)
async def train_model(
    service: CurrentService,
    request: Request,
    response: Response,
    name: ModelName,
    waiting: Annotated[Waiting, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queues a job that adds a version to the model."""
    job = await submit(service, name, await read_json(request, service.config), idempotency_key)
    return await _accepted(service, response, job, waiting)


@router.post(
    "/models/{ref}/retrain",
    status_code=202,
    responses=problems(404, 409, 413, 429),
    openapi_extra=json_body(RetrainRequest, rows={"rows": HOUSES, "promote": "if_better"}),
)
async def retrain_model(
    service: CurrentService,
    request: Request,
    response: Response,
    version: NamedVersion,
    waiting: Annotated[Waiting, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queues this version's request on other rows. What it left open is chosen again."""
    body = await read_json(request, service.config)
    settings = await to_thread.run_sync(request_of_its_job, service, version)
    earlier = await service.reads.run(Earlier.of, service.storage, version.file, settings)
    job = await submit(service, version.model, body, idempotency_key, earlier)
    return await _accepted(service, response, job, waiting)


async def _accepted(service: Service, response: Response, job: Job, waiting: Waiting) -> Job:
    response.headers["Location"] = f"/jobs/{job.id}"
    try:
        return await _when_ended(service, job.id, waiting.wait)
    except UnavailableError:
        return job  # It is queued all the same, and an error would invite a second one.


@router.get("/jobs")
def list_jobs(
    service: CurrentService,
    limit: Limit = 100,
    cursor: Cursor = None,
    model: str | None = None,
    status: Status | None = None,
) -> Page[Job]:
    """Newest first."""
    with service.database.session() as session:
        found = jobs.newest(session, limit + 1, cursor, model, status)
    service.catalog.refresh()
    return Page[Job].of(found, limit, lambda job: job.id)


@router.get("/jobs/{id}", responses=problems(404))
async def get_job(
    service: CurrentService, job_id: JobId, waiting: Annotated[Waiting, Query()]
) -> Job:
    """Its status and progress; in the end, its version or its error."""
    return await _when_ended(service, job_id, waiting.wait)


@router.post("/jobs/{id}/cancel", responses=problems(404, 409))
def cancel_job(service: CurrentService, job_id: JobId) -> Job:
    """Stops a queued or running job. It makes no version."""
    with service.database.exclusive() as session:
        return jobs.cancel(session, job_id)


@router.delete("/jobs/{id}", status_code=204, responses=problems(404, 409))
def delete_job(service: CurrentService, job_id: JobId) -> None:
    """One that has ended. Its version stays. Its inline rows go, if nothing else uses them."""
    erasure.erase(service.database, service.storage, partial(erasure.of_job, job_id=job_id))


async def _when_ended(service: Service, job_id: str, seconds: float) -> Job:
    started = time.monotonic()
    is_unfinished = partial(service.database.holds, jobs.IS_UNFINISHED, id=job_id)
    with held_open() if seconds else nullcontext():
        while (waited := time.monotonic() - started) < seconds and not service.draining:
            if not await to_thread.run_sync(is_unfinished, limiter=service.polls):
                break
            # Short jobs are seen at once, and long ones cost few queries.
            await asyncio.sleep(min(0.01 + waited / 60, 0.5, seconds - waited))
    return await to_thread.run_sync(_read, service, job_id)


def _read(service: Service, job_id: str) -> Job:
    with service.database.session() as session:
        job = jobs.get(session, job_id).as_job()
    if job.status == "succeeded":
        service.catalog.refresh()  # Whoever hears of the version can predict with it.
    return job
