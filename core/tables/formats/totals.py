"""A last row headed Total, which is data unless it adds up the rows above it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from core.base import Notice
from core.tables.cells.numbers import number_readings, parse_number
from core.tables.cells.series import read_series
from core.tables.columns import Column, DecimalMark
from core.tables.formats.header import Row, shown

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_ANY_TOTAL = r"(?i)\b(sub)?totals?\b|^\s*sum:?\s*$"
_MARKS: tuple[DecimalMark, ...] = (".", ",")
_ROUNDING = 0.01  # The rows are often shown with fewer digits than were added up.


def without_total(
    last_batch: pa.Table, read_again: Callable[[], Iterable[pa.Table]], notices: list[Notice]
) -> pa.Table:
    last, labels = last_batch.num_rows - 1, last_batch.column(0)
    if not _TOTAL.fullmatch(labels[last].as_py().strip()):
        return last_batch
    row = [cells[last].as_py().strip() for cells in last_batch.columns]
    is_level = pc.index(labels, labels[last]).as_py() < last
    if is_level or not any(map(number_readings, row)):
        return last_batch
    if not _adds_up(row, read_again()):
        message = f"The last row does not add up those above it, and was kept: {shown(row)}."
        notices.append(Notice(code="kept_total", message=message))
        return last_batch
    message = f"The last row is a total and was left out: {shown(row)}."
    notices.append(Notice(code="skipped_rows", message=message))
    return last_batch.slice(0, last)


def _adds_up(row: Row, batches: Iterable[pa.Table]) -> bool:
    """One column is enough, since the others may hold averages. Subtotals are not counted."""
    figures = {
        (at, mark): figure
        for at, cell in enumerate(row)
        for mark in _MARKS
        if (figure := parse_number(cell, mark))
    }
    sums: dict[tuple[int, DecimalMark], float] = defaultdict(float)
    for batch in batches:
        items = batch.filter(pc.invert(pc.match_substring_regex(batch.column(0), _ANY_TOTAL)))
        for at, mark in figures:
            column = Column(name="", type="number", decimal=mark)
            sums[at, mark] += float(read_series(column, pl.Series(items.column(at)))[0].sum())
    return any(math.isclose(sums[key], figures[key], rel_tol=_ROUNDING) for key in figures)
