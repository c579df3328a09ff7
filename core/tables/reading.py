"""A file in, a typed Parquet table out.

The types come from all rows, yet most files are read once: they are stored as their first part
suggests while every cell is counted, and read again only if the count ends up saying otherwise.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from core.base import Notice
from core.errors import InputError, did_you_mean
from core.execution.prefetch import prefetch
from core.tables.cells.spelling import quoted
from core.tables.cells.words import level_key
from core.tables.formats.opening import open_table
from core.tables.formats.raw import RawTable, column_names, no_rows
from core.tables.inference.census import Census
from core.tables.inference.conventions import agreed
from core.tables.inference.headings import heading, is_telling
from core.tables.inference.plain import plain_numbers
from core.tables.inference.schema import Schema, infer_schema
from core.tables.options import ReadLimits, ReadOptions, TableInfo
from core.tables.storing import Store

# A part's raw cells, and those of its columns that are plain numbers.
Part: TypeAlias = tuple[pa.Table, list[pa.ChunkedArray | None]]


def read_table(
    source: Path, destination: Path, options: ReadOptions, limits: ReadLimits
) -> TableInfo:
    """Raises InputError or LimitError, and then leaves nothing at `destination`."""
    try:
        with open_table(source, options, limits) as raw:
            return _type_and_store(raw, destination, options)
    except BaseException:
        destination.unlink(missing_ok=True)
        raise


def _type_and_store(raw: RawTable, destination: Path, options: ReadOptions) -> TableInfo:
    notices = list(raw.notices)
    names = column_names(raw.headers, notices)
    _check_text_columns(options, names)
    censuses = [
        Census(
            options.missing,
            sample_numbers=is_telling(heading(at, header)) or options.keeps_text(names[at]),
        )
        for at, header in enumerate(raw.headers)
    ]
    infer = partial(infer_schema, raw.headers, names, censuses, options, raw.read_as)

    parts = _counted(_parsed(raw, notices), censuses)
    first = next(parts, None)
    if first is None:
        raise no_rows()
    schema = infer()
    store = _store(destination, schema, chain([first], parts))
    if store.rows > first[0].num_rows:
        schema = infer()
    if schema.doubts:
        raise schema.doubts[0].error()
    if not schema.columns:
        raise no_rows()
    if not store.holds(schema.columns):
        store = _store(destination, schema, _parsed(raw, []))
    return _info(raw, options, schema, store, notices)


def _check_text_columns(options: ReadOptions, names: list[str]) -> None:
    known = set(map(level_key, names))
    for name in options.text:
        if level_key(name) not in known:
            detail = f"The table has no column {quoted(name)} to keep as text."
            raise InputError("unknown_column", detail + did_you_mean(name, names), name)


def _parsed(raw: RawTable, notices: list[Notice]) -> Iterator[Part]:
    """Splitting cells and reading numbers each have a thread, beside the caller's."""
    return prefetch(map(_with_numbers, prefetch(raw.parts(notices))))


def _with_numbers(cells: pa.Table) -> Part:
    return cells, [plain_numbers(column) for column in cells.columns]


def _counted(parts: Iterable[Part], censuses: list[Census]) -> Iterator[Part]:
    for cells, numbers in parts:
        for census, column, plain in zip(censuses, cells.columns, numbers, strict=True):
            census.add(column, plain)
        yield cells, numbers


def _store(destination: Path, schema: Schema, parts: Iterable[Part]) -> Store:
    with closing(Store(destination, schema.columns)) as store:
        for part in parts:
            store.add(*part)
    return store


def _info(
    raw: RawTable, options: ReadOptions, schema: Schema, store: Store, notices: list[Notice]
) -> TableInfo:
    columns = [store.with_missing(at, column) for at, column in schema.columns.items()]
    rules = {
        "decimal": schema.decimal or ".",
        "date_order": agreed(column.date_order for column in columns),
        "missing": options.missing,
    }
    return TableInfo(
        rows=store.rows,
        columns=columns,
        read_as=raw.read_as.model_copy(update=rules),
        warnings=notices + schema.notices + store.notices(),
    )
