"""Notes under a table, such as its source. They are known by their shape."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from core.base import Notice
from core.tables.cells.numbers import parse_number
from core.tables.cells.words import MISSING_WORDS
from core.tables.formats.raw import TAIL_ROWS, marking_last
from core.tables.formats.rows import Row, count_filled, is_value, shown

_LEAD = re.compile(r"[*#©†‡※¹²³]|//|\(.*\)$|[(\[]\w[)\]] |[^:：]*[^\W\d] ?(:( |$)|：)")
_SENTENCE = re.compile(r"\S+( \S+){2,}\.$|.*。$")
_PROSE_LETTERS, _PROSE_WORDS = 25, 4
_USUAL_FROM = 3  # So many rows of one cell show that the table's data can look so.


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
    message = (
        f"Notes under the table were left out, beginning with {shown(first)}. "
        "To read them as data, set `keep_totals`."
    )
    return [Notice(code="skipped_rows", message=message)]


def _rows(table: pa.Table) -> list[list[str]]:
    columns = (cells.to_pylist() for cells in table.columns)
    return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


def _is_sparse(row: Row) -> bool:
    """A comma may have cut a note in two."""
    return count_filled(row) <= min(2, len(row) - 1)


def _start_of_notes(rows: list[list[str]]) -> int:
    """Among the sparse rows at the end, the first note that is not outnumbered by data after it."""
    end = next((at for at in range(len(rows), 0, -1) if not _is_sparse(rows[at - 1])), 0)
    for at in range(max(end, 1), len(rows)):
        above, closing = rows[:at], list(filter(any, rows[at:]))
        # A row that recurs is a level of its column.
        if closing.count(rows[at]) != 1 or not _is_note(rows[at], above):
            continue
        is_set_apart = not any(above[-1]) or rows[at][0].endswith(":")  # As under "Notes:".
        if is_set_apart or 2 * sum(_is_note(row, above) for row in closing) >= len(closing):
            return next((n for n in range(at, 0, -1) if any(rows[n - 1])), at)
    return len(rows)


def _is_note(row: Row, above: list[list[str]]) -> bool:
    """Its first cell is unlike its column, and no figure of the table stands beside it."""
    (at, cell), *others = ((at, cell) for at, cell in enumerate(row) if cell)
    cells = _column(above, at)
    if not cells or cell in cells or cell.lower() in MISSING_WORDS or is_value(cell):
        return False
    if any(_lies_among(other, _column(above, n)) for n, other in others):
        return False
    if _has_new_shape(cell, cells, _LEAD):
        return True
    lone_cells = sum(bool(other[at]) and count_filled(other) == 1 for other in above)
    return not others and lone_cells < _USUAL_FROM and _is_prose(cell, cells)


def _is_prose(cell: str, above: list[str]) -> bool:
    is_long = len(cell) >= max(_PROSE_LETTERS, 2 * max(map(len, above)))
    is_wordy = len(cell.split()) >= max(_PROSE_WORDS, 2 * max(len(c.split()) for c in above))
    is_among_values = len(above) > 2 and all(map(is_value, above)) and " " in cell
    return is_long or is_wordy or is_among_values or _has_new_shape(cell, above, _SENTENCE)


def _has_new_shape(cell: str, above: list[str], shape: re.Pattern[str]) -> bool:
    return bool(shape.match(cell)) and not any(map(shape.match, above))


def _lies_among(cell: str, cells: list[str]) -> bool:
    if (number := parse_number(cell)) is None:
        return False
    numbers = [other for other in map(parse_number, cells) if other is not None]
    return bool(numbers) and min(numbers) <= number <= max(numbers)


def _column(rows: list[list[str]], at: int) -> list[str]:
    return [row[at] for row in rows if row[at]]
