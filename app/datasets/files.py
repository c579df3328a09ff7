"""Writing and reading a dataset's file. For child processes: the server never loads Arrow."""

import hashlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from app.database import now
from app.datasets.categories import numbers_among
from app.datasets.multipart import file_field
from app.datasets.schemas import UploadOptions
from app.state.datasets import Dataset, Lineage
from app.storage import Storage
from core.errors import InputError, did_you_mean
from core.execution.prefetch import in_background
from core.tables.options import ReadLimits, ReadOptions, TableInfo

if TYPE_CHECKING:
    from core.tables.table import Table


def store_upload(
    storage: Storage,
    dataset_id: str,
    body: Path,
    content_type: str,
    options: UploadOptions,
    limits: ReadLimits,
) -> Dataset:
    source, file_name = file_field(body, content_type)
    dataset = store_table(
        storage, dataset_id, source, options.name or file_name, options.reading, limits
    )
    categories = numbers_among(options.category, dataset.columns)
    return dataset.model_copy(update={"inline": options.inline, "categories": categories})


def store_table(
    storage: Storage,
    dataset_id: str,
    source: Path,
    name: str | None,
    options: ReadOptions,
    limits: ReadLimits,
) -> Dataset:
    """Stores `source`, which lies in a scratch folder, as typed Parquet. It adds no record."""
    from core.tables.reading import read_table

    typed = source.with_name("typed.parquet")
    sha256 = in_background(partial(sha256_of, source))
    info = read_table(source, typed, options, limits)
    dataset = Dataset(
        id=dataset_id, name=name or dataset_id, sha256=sha256.result(), created=now(), **dict(info)
    )
    storage.put(dataset.file, typed)
    return dataset


def store_made(
    storage: Storage,
    dataset_id: str,
    file: Path,
    name: str,
    info: TableInfo,
    lineage: Lineage | None = None,
) -> Dataset:
    """Stores a table that came from no upload, and is typed already. It adds no record."""
    dataset = Dataset(
        id=dataset_id,
        name=name,
        sha256=sha256_of(file),
        created=now(),
        lineage=lineage,
        **dict(info),
    )
    storage.put(dataset.file, file)
    return dataset


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_of(storage: Storage, dataset: Dataset) -> "Table":
    from core.tables.table import Table

    return Table(partial(storage.open, dataset.file), dataset.columns)


def rows_json(storage: Storage, dataset: Dataset, start: int, limit: int) -> bytes:
    from core.tables.records import records

    following = str(start + limit) if start + limit < dataset.rows else None
    items = records(table_of(storage, dataset), start, limit)
    return orjson.dumps({"items": items, "next": following})


def profile_json(storage: Storage, dataset: Dataset, target: str | None) -> str:
    from core.profile.profiling import profile

    names = [column.name for column in dataset.columns]
    if target is not None and target not in names:
        detail = f"The dataset has no column '{target}'.{did_you_mean(target, names)}"
        raise InputError("unknown_column", detail, target)
    return profile(table_of(storage, dataset), target).model_dump_json()
