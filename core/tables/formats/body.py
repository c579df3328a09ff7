"""Leaving out the rows under a header that are not data."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.base import Bools, Notice
from core.tables.formats.header import Header
from core.tables.formats.totals import without_total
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
    """All rows but blank ones, drawn lines, copies of the header and a closing total."""
    notices.extend(header.notices)
    batches = read(notices)
    left_out: Counter[str] = Counter()
    if len(header.cells) > 1:  # In a lone column, these are missing values and values.
        batches = _filled(batches, header, options.keep_blank_rows, left_out)
    held = None
    for batch in batches:
        if batch.num_rows:
            if held is not None:
                yield held
            held = batch
    for kind, count in (+left_out).items():
        message = f"Rows that {kind} were left out: {count:,}."
        notices.append(Notice(code="skipped_rows", message=message))
    if held is not None:
        yield without_total(held, lambda: read([]), notices)


def _filled(
    batches: Iterable[pa.Table], header: Header, keep_blanks: bool, left_out: Counter[str]
) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []  # Blank rows, which are kept only if data follows.
    for batch in batches:
        copies = _in_every_cell(batch, lambda at, cells: pc.equal(cells, header.cells[at]))
        blank = _in_every_cell(batch, lambda _, cells: _is_blank(cells))
        left_out["repeat the header"] += int((copies & ~blank).sum())
        wanted = ~copies & ~blank
        if keep_blanks:
            end = len(wanted) - wanted[::-1].argmax() if wanted.any() else 0
            wanted[:end] |= blank[:end]
            if end:
                yield from waiting
                left_out["are blank"] -= sum(map(len, waiting))
                waiting = []
            waiting.append(batch.slice(end).filter(blank[end:]))
        left_out["are blank"] += int((blank & ~wanted).sum())
        yield batch if wanted.all() else batch.filter(wanted)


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
