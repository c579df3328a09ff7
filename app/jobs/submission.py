"""From a training request to a queued job. A refused request leaves nothing stored."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from anyio import to_thread
from sqlalchemy.orm import Session

from app.database import new_id
from app.datasets.categories import with_categories
from app.datasets.files import store_table, table_of
from app.datasets.routes import find_dataset
from app.datasets.sources import set_rows_aside
from app.errors import BusyError, NotFoundError
from app.jobs.repeating import Earlier
from app.jobs.schemas import RetrainRequest, TrainRequest
from app.processes import work
from app.service import Service
from app.settings import Config
from app.state import datasets, jobs
from app.state.datasets import Dataset
from app.state.idempotency import Idempotency
from app.state.jobs import Job
from app.state.models import LIVE
from app.state.outputs import Output, guard_alias
from app.storage import Storage
from app.web.bodies import parse_json
from core.errors import InputError
from core.fitting.request import check_request
from core.settings import REGRESSORS, Settings, as_request
from core.tables.columns import TEXT_TYPES
from core.tables.options import ReadOptions


@dataclass(frozen=True)
class Submission:
    model: str
    asked: TrainRequest
    idempotency: Idempotency
    earlier: Earlier | None
    """The version whose settings these are."""
    classes: list[str] | None = None
    """Those that it will have, if they had to be looked up. Empty for a regression."""

    def settings_for(self, dataset: Dataset) -> Settings:
        asked = self.earlier.settings_for(dataset) if self.earlier else self.asked.settings
        return with_categories(asked, dataset)


async def submit(
    service: Service,
    model: str,
    body: bytes,
    idempotency_key: str | None,
    earlier: Earlier | None = None,
) -> Job:
    """With an `earlier` version, the body gives only the rows and the promotion."""
    inline = None
    async with service.scratch() as folder:
        rows = folder / "rows.json"
        submission = await service.for_body(
            body, _read_submission, model, body, idempotency_key, rows, earlier, service.config
        )
        if submission.asked.dataset is None:
            inline = await _store_rows(service, submission, rows)
    async with service.discarding_on_failure(inline.file) if inline else nullcontext():
        submission = replace(submission, classes=await _classes(service, submission, inline))
    return await to_thread.run_sync(_enqueue, service, submission, inline)


def _read_submission(
    model: str, body: bytes, key: str | None, rows: Path, earlier: Earlier | None, config: Config
) -> Submission:
    if earlier:
        given = set_rows_aside(RetrainRequest, body, rows, config)
        asked, about = (
            TrainRequest.model_construct(**dict(earlier.settings), **dict(given)),
            [as_request(earlier.settings)],
        )
    else:
        asked, about = set_rows_aside(TrainRequest, body, rows, config), []
    idempotency = Idempotency()
    if key:
        idempotency = Idempotency.of(key, [model, parse_json(body, config), *about])
    return Submission(model, asked, idempotency, earlier)


async def _classes(
    service: Service, submission: Submission, inline: Dataset | None
) -> list[str] | None:
    """None unless it is to replace a live version, whose classes it must then have."""
    asked = submission.asked
    if not asked.promote or asked.force:
        return None
    await to_thread.run_sync(service.catalog.refresh)
    if service.catalog.peek(submission.model) is None:
        return None
    if asked.type in REGRESSORS:
        return []
    try:
        dataset = inline or await to_thread.run_sync(find_dataset, service, asked.dataset or "")
        pool = service.pool_for(work.of_table(dataset.rows, 1))
        return await pool.run(
            _class_names, service.storage, dataset, submission.settings_for(dataset)
        )
    except (InputError, NotFoundError):
        return None  # It is refused further on, unless it repeats a job that exists.


def _class_names(storage: Storage, dataset: Dataset, settings: Settings) -> list[str]:
    from core.auto.outline import class_names

    return class_names(table_of(storage, dataset), settings)


async def _store_rows(service: Service, submission: Submission, rows: Path) -> Dataset:
    columns = submission.asked.columns.items()
    options = ReadOptions(
        date_orders={name: column.date_order for name, column in columns if column.date_order},
        text=[name for name, column in columns if column.as_type in TEXT_TYPES],
    )
    dataset_id, limits = new_id("ds"), service.config.read_limits
    async with service.discarding_on_failure(datasets.file_of(dataset_id)):
        dataset = await service.pool_for(work.of_file(rows)).run(
            store_table, service.storage, dataset_id, rows, submission.model, options, limits
        )
    return dataset.model_copy(update={"inline": True})


def _enqueue(service: Service, submission: Submission, inline: Dataset | None) -> Job:
    with datasets.recording(service.database, service.storage, inline) as session:
        earlier = submission.idempotency.earlier(session, jobs.JobRecord)
        record = earlier or _new_job(service, session, submission, inline)
    return record.as_job()


def _new_job(
    service: Service, session: Session, submission: Submission, inline: Dataset | None
) -> jobs.JobRecord:
    dataset = inline or datasets.get(session, submission.asked.dataset or "")
    asked, settings = submission.asked, submission.settings_for(dataset)
    check_request(settings, dataset.columns, dataset.rows)
    if (classes := submission.classes) is not None:
        output = Output(settings.target, "classification" if classes else "regression", classes)
        guard_alias(session, service.storage, submission.model, LIVE, output)
    if jobs.count_queued(session) >= (limit := service.config.max_queued_jobs):
        raise BusyError(
            "queue_full",
            f"The queue is at its limit of {limit:,} jobs. "
            "Try again later, add workers, or raise LINEAL_MAX_QUEUED_JOBS.",
        )
    if inline:
        datasets.add(session, inline, Idempotency())
    record = jobs.JobRecord(
        id=new_id("job"),
        model=submission.model,
        dataset=dataset.id,
        settings=as_request(settings),
        promote=bool(asked.promote),
        if_better=asked.promote == "if_better",
        force=asked.force,
        idempotency_key=submission.idempotency.key,
        fingerprint=submission.idempotency.fingerprint,
    )
    session.add(record)
    service.queue.add(session, record.id)
    return record
