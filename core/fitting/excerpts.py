"""Some rows of a table, as a small table in memory."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from core.base import Bools, Ints
from core.tables.columns import Column
from core.tables.table import Table

_MOST_PARTS = 16


def rows_of(table: Table, rows: Ints, names: Sequence[str] | None = None) -> pl.DataFrame:
    """`rows` are in order, and may repeat."""
    by_part = np.split(rows, np.searchsorted(rows, [part.stop for part in table.parts[:-1]]))
    return pl.concat(
        table.read(part, names)[own - table.parts[part].start]
        for part, own in enumerate(by_part)
        if len(own)
    )


def as_table(frame: pl.DataFrame, columns: Sequence[Column]) -> Table:
    """`frame` has all of these columns, in their order."""
    sink, stored = pa.BufferOutputStream(), [column.stored_name for column in columns]
    pq.write_table(frame.to_arrow().rename_columns(stored), sink, compression="none")
    # These rows' missing values have not been counted.
    uncounted = [column.model_copy(update={"missing": 0}) for column in columns]
    return Table(partial(pa.BufferReader, sink.getvalue()), uncounted)


def drawn(table: Table, among: Bools, size: int, seed: int) -> Ints:
    """Up to `size` row numbers, in order. Of a long table, from parts spread evenly along it."""
    parts = table.parts[:: -(-len(table.parts) // _MOST_PARTS)]
    rows = np.concatenate([np.flatnonzero(among[p.start : p.stop]) + p.start for p in parts])
    if len(rows) <= size:
        rows = np.flatnonzero(among)
    return np.sort(np.random.default_rng(seed).choice(rows, min(size, len(rows)), replace=False))
