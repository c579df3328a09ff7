"""Leaving out the rows under a header that are not data."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.base import Bools, Notice
from core.tables.formats.header import Header
from core.tables.formats.notes import without_notes
from core.tables.formats.rows import Row
from core.tables.formats.totals import without_totals
from core.tables.options import ReadOptions

_BLANKS = pa.array(
    ["", "```", "\x1a", *(mark * length for mark in "-=_" for length in range(3, 81))]
)


def data_rows(
    read: Callable[[list[Notice]], Iterable[pa.Table]],
    header: Header,
    options: ReadOptions,
    notices: list[Notice],
) -> Iterator[pa.Table]:
    """All rows but blank ones, drawn lines, copies of the header, totals and closing notes."""
    if len(header.cells) == 1:  # In a lone column, these are missing values and values.
        return (batch for batch in read(notices) if batch.num_rows)

    def rows(found: list[Notice]) -> Iterator[pa.Table]:
        filled = _filled(read(found), header, options.keep_blank_rows, found)
        return filled if options.keep_totals else without_notes(filled, found)

    if options.keep_totals:
        return rows(notices)
    return without_totals(rows(notices), lambda: rows([]), notices)


def _filled(
    batches: Iterable[pa.Table], header: Header, keep_blanks: bool, notices: list[Notice]
) -> Iterator[pa.Table]:
    left_out: Counter[str] = Counter()
    waiting: list[pa.Table] = []  # Blank rows, which are kept only if data follows.
    for batch in batches:
        copies = np.zeros(batch.num_rows, dtype=bool)
        for line in header.lines:
            copies |= _in_every_cell(batch, partial(_is_in_line, line))
        blank = _in_every_cell(batch, lambda _, cells: _is_blank(cells))
        left_out["repeat the header"] += int((copies & ~blank).sum())
        wanted = ~copies & ~blank
        if keep_blanks:
            end = len(wanted) - wanted[::-1].argmax() if wanted.any() else 0
            wanted[:end] |= blank[:end]
            if end:
                yield from filter(len, waiting)
                left_out["are blank"] -= sum(map(len, waiting))
                waiting = []
            waiting.append(batch.slice(end).filter(blank[end:]))
        left_out["are blank"] += int((blank & ~wanted).sum())
        if wanted.any():
            yield batch if wanted.all() else batch.filter(wanted)
    for kind, count in (+left_out).items():
        message = f"Rows that {kind} were left out: {count:,}."
        notices.append(Notice(code="skipped_rows", message=message))


def _is_in_line(line: Row, at: int, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(cells, line[at] if at < len(line) else "")


def _is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(pc.utf8_trim_whitespace(cells), _BLANKS)


def _in_every_cell(
    batch: pa.Table, test: Callable[[int, pa.ChunkedArray], pa.ChunkedArray]
) -> Bools:
    passed = np.ones(batch.num_rows, dtype=bool)
    for at in range(batch.num_columns):
        passed &= test(at, batch.column(at)).to_numpy()
        if not passed.any():
            break
    return passed
