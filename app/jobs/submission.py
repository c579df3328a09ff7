"""From a training request to a queued job. A refused request leaves nothing stored."""

import json
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from anyio import to_thread
from sqlalchemy.orm import Session

from app.database import new_id
from app.datasets.files import store_table
from app.datasets.sources import set_rows_aside
from app.errors import BusyError
from app.jobs.schemas import TrainRequest
from app.service import Service
from app.settings import Config
from app.state import datasets, jobs
from app.state.datasets import Dataset
from app.state.jobs import Job
from app.web.bodies import parse_json
from core.errors import InputError
from core.fitting.request import check_request
from core.tables.columns import TEXT_TYPES
from core.tables.options import ReadOptions


@dataclass(frozen=True)
class Submission:
    model: str
    asked: TrainRequest
    idempotency_key: str | None
    fingerprint: str | None


async def submit(service: Service, model: str, body: bytes, idempotency_key: str | None) -> Job:
    inline = None
    async with service.scratch() as folder:
        rows = folder / "rows.json"
        submission = await service.for_body(
            body, _read_submission, model, body, idempotency_key, rows, service.config
        )
        if submission.asked.dataset is None:
            inline = await _store_rows(service, submission, rows)
    return await to_thread.run_sync(_enqueue, service, submission, inline)


def _read_submission(
    model: str, body: bytes, key: str | None, rows: Path, config: Config
) -> Submission:
    asked = set_rows_aside(TrainRequest, body, rows, config)
    if key is None:
        return Submission(model, asked, None, None)
    # By meaning, so that a retry may space or order its JSON differently.
    meaning = json.dumps([model, parse_json(body, config)], sort_keys=True)
    return Submission(model, asked, key, sha256(meaning.encode()).hexdigest())


async def _store_rows(service: Service, submission: Submission, rows: Path) -> Dataset:
    columns = submission.asked.columns.items()
    options = ReadOptions(
        date_orders={name: column.date_order for name, column in columns if column.date_order},
        text=[name for name, column in columns if column.as_type in TEXT_TYPES],
    )
    return await service.in_child(
        store_table, service.storage, rows, submission.model, options, service.config.read_limits
    )


def _enqueue(service: Service, submission: Submission, inline: Dataset | None) -> Job:
    needed = None
    try:
        with service.database.exclusive() as session:
            record = _earlier_job(session, submission) or _new_job(
                service, session, submission, inline
            )
            # From here on the file stays: a commit that reports a failure may yet have happened.
            needed = record.dataset
        return record.as_job()
    finally:
        if inline and inline.id != needed:
            service.storage.discard(inline.file)


def _earlier_job(session: Session, submission: Submission) -> jobs.JobRecord | None:
    record = (
        jobs.with_key(session, submission.idempotency_key) if submission.idempotency_key else None
    )
    if record and record.fingerprint != submission.fingerprint:
        raise InputError(
            "idempotency_key_reused",
            f"This Idempotency-Key made job '{record.id}' from a different request. "
            "Repeat that request, or use a new key.",
        )
    return record


def _new_job(
    service: Service, session: Session, submission: Submission, inline: Dataset | None
) -> jobs.JobRecord:
    dataset = inline or datasets.get(session, submission.asked.dataset or "")
    settings = submission.asked.settings
    check_request(settings, dataset.columns, dataset.rows)
    if jobs.count_queued(session) >= (limit := service.config.max_queued_jobs):
        raise BusyError(
            "queue_full",
            f"The queue is at its limit of {limit:,} jobs. "
            "Try again later, add workers, or raise LINEAL_MAX_QUEUED_JOBS.",
        )
    if inline:
        datasets.add(session, inline)
    record = jobs.JobRecord(
        id=new_id("job"),
        model=submission.model,
        dataset=dataset.id,
        settings=settings.model_dump(mode="json", exclude_defaults=True),
        promote=submission.asked.promote,
        idempotency_key=submission.idempotency_key,
        fingerprint=submission.fingerprint,
    )
    session.add(record)
    service.queue.add(session, record.id)
    return record
