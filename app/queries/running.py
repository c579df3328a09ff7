"""A query from its text to its answer, or to a new dataset. For child processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic_core import to_json

from app.datasets.categories import numbers_among
from app.datasets.files import store_made
from app.queries import engine, gate
from app.queries.planning import planned
from app.queries.results import Rows
from app.queries.schemas import Derivation, Query
from app.queries.tasks import Context
from app.queries.unions import type_together
from app.queries.views import View, zoned_names
from app.state.datasets import Dataset, Lineage
from core.base import Notice
from core.errors import LimitError
from core.tables.deriving import Derived, store_derived
from core.tables.options import TableInfo
from core.tables.table import Table


class _Run(NamedTuple):
    sql: str
    rows: Rows
    views: list[View]
    notices: list[Notice]
    folder: Path


def result_json(context: Context, query: Query) -> bytes:
    items: list[dict[str, object]] = []
    with _running(context, query.sql, is_stored=False) as (_, rows, _, notices, _):
        size = 0
        for batch in rows.batches(query.limit + 1):
            _check_answer_size(size := size + batch.nbytes, context)
            items += rows.records(batch)
    result = {
        "columns": [{"name": one.name, "type": one.kind} for one in rows.outputs],
        "items": items[: query.limit],
        "truncated": len(items) > query.limit,
        "warnings": notices,
    }
    answer = to_json(result, inf_nan_mode="null")
    _check_answer_size(len(answer), context)
    return answer


def store_result(context: Context, derivation: Derivation, dataset_id: str) -> Dataset:
    """It adds no record."""
    with _running(context, derivation.sql, is_stored=True) as (sql, rows, views, notices, folder):
        columns = planned(sql, derivation.types, rows.outputs, views, notices)
        file = folder / "derived.parquet"
        info = store_derived(rows.batches(), columns, file, context.limits)
        info = info.model_copy(update={"warnings": notices + info.warnings})
        lineage = Lineage(
            sql=derivation.sql, tables=derivation.tables, types=dict(derivation.types) or None
        )
        name = derivation.name or dataset_id
        categories = numbers_among(_categories(context, columns, file, info), info.columns)
        dataset = store_made(context.storage, dataset_id, file, name, info, lineage)
        return dataset.model_copy(update={"categories": categories})


def _categories(context: Context, columns: list[Derived], file: Path, info: TableInfo) -> list[str]:
    """Those that were carried over. An average of whole codes is a quantity."""
    marked = {name for table in context.tables.values() for name in table.categories or ()}
    whole = Table.at(file, info.columns).whole_numbers
    return [
        one.name
        for one in columns
        for table, source in one.sources
        if source.name in marked and (one.name in whole or source.name not in table.whole_numbers)
    ]


@contextmanager
def _running(context: Context, sql: str, *, is_stored: bool) -> Iterator[_Run]:
    with (
        TemporaryDirectory() as name,
        engine.connected(folder := Path(name), context.memory_bytes, context.limits) as connection,
        engine.naming_mistakes(),
    ):
        has_union = gate.admit(connection, sql, context.tables)
        sql, views = engine.without_semicolons(sql), list(_fetched(context, folder))
        notices = type_together(views, sql, sorts_text=is_stored) if has_union else []
        engine.lock(connection, [file.name for view in views for file in view.files])
        zoned = set(zoned_names(views))
        for view in views:
            view.add_utc(zoned)
            connection.execute(view.definition)
        yield _Run(sql, Rows(connection.sql(sql), notices), views, notices, folder)


def _fetched(context: Context, folder: Path) -> Iterator[View]:
    for at, (name, dataset) in enumerate(context.tables.items()):
        context.storage.link(dataset.file, file := folder / f"{at}.parquet")
        yield View.of(name, file, dataset.columns)


def _check_answer_size(size: int, context: Context) -> None:
    if size > context.answer_bytes:
        raise LimitError(
            "too_large",
            f"The answer is over the limit of {context.answer_bytes:,} bytes for JSON. "
            "Lower 'limit', derive a dataset instead, or raise LINEAL_MAX_JSON_BYTES.",
        )
