"""The record of each dataset."""

from datetime import datetime
from typing import Any

from pydantic import ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.database import Record
from app.errors import ConflictError, NotFoundError
from app.state import jobs
from core.tables.options import TableInfo


class Dataset(TableInfo):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    name: str
    sha256: str
    """Of the file as it was sent."""
    created: datetime

    @property
    def file(self) -> str:
        return file_of(self.id)


def file_of(dataset_id: str) -> str:
    return f"datasets/{dataset_id}.parquet"


class DatasetRecord(Record):
    __tablename__ = "datasets"

    id: Mapped[str] = mapped_column(primary_key=True)
    created: Mapped[datetime]
    details: Mapped[dict[str, Any]]

    def as_dataset(self) -> Dataset:
        return Dataset(id=self.id, created=self.created, **self.details)


def add(session: Session, dataset: Dataset) -> None:
    details = dataset.model_dump(mode="json", exclude={"id", "created"})
    session.add(DatasetRecord(id=dataset.id, created=dataset.created, details=details))


def get(session: Session, dataset_id: str) -> Dataset:
    return _record(session, dataset_id).as_dataset()


def newest(session: Session, count: int, before: str | None) -> list[Dataset]:
    query = select(DatasetRecord).order_by(DatasetRecord.id.desc()).limit(count)
    if before:
        query = query.where(DatasetRecord.id < before)
    return [record.as_dataset() for record in session.scalars(query)]


def files(session: Session) -> set[str]:
    return set(map(file_of, session.scalars(select(DatasetRecord.id))))


def delete(session: Session, dataset_id: str) -> Dataset:
    record = _record(session, dataset_id)
    if job := jobs.unfinished_on(session, dataset_id):
        detail = f"Job '{job}' needs this dataset. Wait for it to end, or cancel it."
        raise ConflictError("dataset_in_use", detail)
    session.delete(record)
    return record.as_dataset()


def _record(session: Session, dataset_id: str) -> DatasetRecord:
    if record := session.get(DatasetRecord, dataset_id):
        return record
    detail = f"There is no dataset with the id '{dataset_id[:100]}'. GET /datasets lists them."
    raise NotFoundError("dataset_not_found", detail)
