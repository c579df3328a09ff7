"""The record of each dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from pydantic import ConfigDict
from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session

from app.database import Database
from app.errors import NotFoundError
from app.state.idempotency import Idempotency, KeyedRecord
from app.storage import Storage
from core.base import FrozenModel, Omitted
from core.tables.columns import ColumnType
from core.tables.options import TableInfo


class Lineage(FrozenModel):
    """The request that derived a dataset. The datasets that it names may since have gone."""

    sql: str
    tables: dict[str, str]
    types: Omitted[dict[str, ColumnType]] = None


class Dataset(TableInfo):
    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    name: str
    sha256: str
    """Of the file as it was sent, or of a derived dataset as it is stored."""
    created: datetime
    inline: bool = False
    """Its rows came with a training request. It is deleted with the last version trained on it."""
    lineage: Omitted[Lineage] = None
    categories: Omitted[list[str]] = None
    """The columns of numbers that a model reads as categories."""

    @property
    def file(self) -> str:
        return file_of(self.id)


def file_of(dataset_id: str) -> str:
    return f"datasets/{dataset_id}.parquet"


class DatasetRecord(KeyedRecord):
    __tablename__ = "datasets"

    created: Mapped[datetime]
    details: Mapped[dict[str, Any]]
    inline: Mapped[bool]

    def as_dataset(self) -> Dataset:
        return Dataset(id=self.id, created=self.created, inline=self.inline, **self.details)


@contextmanager
def recording(database: Database, storage: Storage, stored: Dataset | None) -> Iterator[Session]:
    """An exclusive transaction. If it does not add the dataset, that one's file is discarded."""
    is_needed = False
    try:
        with database.exclusive() as session:
            yield session
            # From here on the file stays: a commit that reports a failure may yet have happened.
            is_needed = stored is not None and session.get(DatasetRecord, stored.id) is not None
    finally:
        if stored and not is_needed:
            storage.discard(stored.file)


def add(session: Session, dataset: Dataset, idempotency: Idempotency) -> DatasetRecord:
    record = DatasetRecord(
        id=dataset.id,
        created=dataset.created,
        inline=dataset.inline,
        details=dataset.model_dump(mode="json", exclude={"id", "created", "inline"}),
        idempotency_key=idempotency.key,
        fingerprint=idempotency.fingerprint,
    )
    session.add(record)
    return record


def get(session: Session, dataset_id: str) -> Dataset:
    return record_of(session, dataset_id).as_dataset()


def newest(session: Session, count: int, before: str | None) -> list[Dataset]:
    query = select(DatasetRecord).order_by(DatasetRecord.id.desc()).limit(count)
    if before:
        query = query.where(DatasetRecord.id < before)
    return [record.as_dataset() for record in session.scalars(query)]


def files(session: Session) -> set[str]:
    return set(map(file_of, session.scalars(select(DatasetRecord.id))))


def record_of(session: Session, dataset_id: str) -> DatasetRecord:
    if record := session.get(DatasetRecord, dataset_id):
        return record
    detail = f"There is no dataset with the id '{dataset_id[:100]}'. GET /datasets lists them."
    raise NotFoundError("dataset_not_found", detail)
