"""Notes under a table, such as its source. They are known by their shape."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from core.base import Notice
from core.tables.cells.words import MISSING_WORDS
from core.tables.formats.raw import TAIL_ROWS, marking_last
from core.tables.formats.rows import Row, count_filled, is_value, shown

_LEAD = re.compile(r"[*#©†‡※¹²³]|//|\(.*\)$|[(\[]\w[)\]] |[^:：]*[^\W\d] ?(:( |$)|：)")
_SENTENCE = re.compile(r"\S+( \S+){2,}\.$|.*。$")
_PROSE_LETTERS, _PROSE_WORDS = 25, 4


def without_notes(batches: Iterable[pa.Table], notices: list[Notice]) -> Iterator[pa.Table]:
    for batch, is_last in marking_last(batches):
        if is_last and _is_sparse(_rows(batch.slice(len(batch) - 1))[0]):
            tail = _rows(batch.slice(max(len(batch) - TAIL_ROWS, 0)))
            if notes := tail[_start_of_notes(tail) :]:
                notices += left_out(notes)
                batch = batch.slice(0, len(batch) - len(notes))
        yield batch


def left_out(notes: Iterable[Row]) -> list[Notice]:
    if not (first := next(filter(any, notes), None)):
        return []
    message = f"Notes under the table were left out, beginning with {shown(first)}."
    return [Notice(code="skipped_rows", message=message)]


def _rows(table: pa.Table) -> list[list[str]]:
    columns = (cells.to_pylist() for cells in table.columns)
    return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


def _is_sparse(row: Row) -> bool:
    """A comma may have cut a note in two."""
    return count_filled(row) <= min(2, len(row) - 1)


def _start_of_notes(rows: list[list[str]]) -> int:
    """Among the sparse rows at the end, the first that starts with a cell unlike its column."""
    end = next((at for at in range(len(rows), 0, -1) if not _is_sparse(rows[at - 1])), 0)
    for at in range(max(end, 1), len(rows)):
        column, cell = next(((n, cell) for n, cell in enumerate(rows[at]) if cell), (0, ""))
        above = [row[column] for row in rows[:at] if row[column]]
        if _is_unlike(cell, above, is_alone=count_filled(rows[at]) == 1):
            return next((n for n in range(at, 0, -1) if any(rows[n - 1])), at)
    return len(rows)


def _is_unlike(cell: str, above: list[str], is_alone: bool) -> bool:
    if not above or cell.lower() in MISSING_WORDS or is_value(cell):
        return False
    shapes = (_LEAD, _SENTENCE) if is_alone else (_LEAD,)
    if any(shape.match(cell) and not any(map(shape.match, above)) for shape in shapes):
        return True
    is_long = len(cell) >= max(_PROSE_LETTERS, 2 * max(map(len, above)))
    is_wordy = len(cell.split()) >= max(_PROSE_WORDS, 2 * max(len(c.split()) for c in above))
    is_among_values = len(above) > 2 and all(map(is_value, above)) and " " in cell
    return is_alone and (is_long or is_wordy or is_among_values)
