"""Leaving out the rows under a header that are not data."""

import re
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from core.data import Notice
from core.tables.cells.numbers import number_readings
from core.tables.cells.words import GAP_WORDS
from core.tables.formats.header import Header, shown

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_BLANKS = pa.array(
    ["", "```", "\x1a", *(mark * length for mark in "-=_" for length in range(3, 81))]
)


def data_rows(
    batches: Iterable[pa.Table], header: Header, notices: list[Notice]
) -> Iterator[pa.Table]:
    """All rows but blank ones, drawn lines, copies of the header and a closing total."""
    notices.extend(header.notices)
    held, copies = None, 0
    for batch in batches:
        if batch.num_columns > 1:  # In a lone column, these are gaps and values.
            batch = _without(batch, lambda _, cells: _is_blank(cells))
            rows = batch.num_rows
            batch = _without(batch, lambda at, cells: pc.equal(cells, header.cells[at]))
            copies += rows - batch.num_rows
        if batch.num_rows:
            if held is not None:
                yield held
            held = batch
    if copies:
        message = f"Rows that repeat the header were left out: {copies:,}."
        notices.append(Notice(code="skipped_rows", message=message))
    if held is not None:
        yield _without_total(held, notices)


def _is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(pc.utf8_trim_whitespace(cells), _BLANKS)


def _without(batch: pa.Table, test: Callable[[int, pa.ChunkedArray], pa.ChunkedArray]) -> pa.Table:
    """The rows in which not every cell passes the test."""
    unwanted = pa.scalar(True)
    for at in range(batch.num_columns):
        unwanted = pc.and_(unwanted, test(at, batch.column(at)))
        if not pc.any(unwanted).as_py():
            return batch
    return batch.filter(pc.invert(unwanted))


def _without_total(batch: pa.Table, notices: list[Notice]) -> pa.Table:
    last = batch.num_rows - 1
    label = batch.column(0)[last].as_py().strip()
    if last < 2 or not _TOTAL.fullmatch(label):
        return batch
    row = [cells[last].as_py().strip() for cells in batch.columns]
    is_level = pc.index(batch.column(0), batch.column(0)[last]).as_py() < last
    figures = [cell for cell in row[1:] if cell.lower() not in GAP_WORDS]
    if is_level or not figures or not all(map(number_readings, figures)):
        return batch
    message = f"The last row is a total and was left out: {shown(row)}."
    notices.append(Notice(code="skipped_rows", message=message))
    return batch.slice(0, last)
