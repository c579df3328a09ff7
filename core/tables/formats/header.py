"""Finding the header among the first rows of a sheet or a delimited file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import median_low

from core.base import Notice
from core.errors import InputError
from core.tables.cells.words import MISSING_WORDS
from core.tables.formats.headerless import is_data, is_positions
from core.tables.formats.raw import no_rows
from core.tables.formats.rows import Row, count_filled, extent_of, is_labels, is_value, shown
from core.tables.formats.tiers import find_tiers

TOP_ROWS = 100
_MOST_TITLES = 40
_RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*")
_UNIT = re.compile(r"(?!\d+ ).{1,20}")
_BRACKETED = re.compile(r"[(\[].*[)\]]")


@dataclass(frozen=True)
class Header:
    cells: list[str]
    row: int
    """From 1, or 0 where there is none."""
    body: int
    """How many rows stand above the data."""
    notices: list[Notice] = field(default_factory=list)
    lines: Sequence[Row] = ()
    """As they were written, which each page of a report may repeat."""

    @property
    def named_width(self) -> int:
        return extent_of(self.cells)


def find_header(top: Sequence[Row], given: int | None, *, ragged: bool) -> Header:
    """`ragged`: rows are only as long as they were written, as in delimited text."""
    rows = [[cell.strip() for cell in row] for row in top]
    if not any(map(any, rows)):
        raise no_rows()
    if given == 0:
        return Header(_numbered(rows), 0, 0)
    if given and (given > len(rows) or not any(rows[given - 1])):
        detail = f"`header_row` is {given}, but that row is empty. Rows count from 1."
        raise InputError("invalid_setting", detail)
    at = given - 1 if given else _header_position(rows)
    cells, below = rows[at], [row for row in rows[at + 1 :] if any(row)]
    if not given and (tiers := find_tiers(rows, at)):
        return _without_units(_joined(rows, *tiers), rows)
    if not given and is_data(cells, below):
        return _absent(rows, at)
    notices = [] if given else _titles(rows[:at]) + _doubts(cells, below)
    if ragged and _lacks_label_for_row_names(cells, below):
        cells = ["", *cells]
        message = "The header is one cell short, so the first column was taken as row names."
        notices.append(Notice(code="row_names", message=message))
    return _without_units(Header(cells, at + 1, at + 1, notices, [cells]), rows)


def _absent(rows: list[list[str]], at: int) -> Header:
    """Row `at` is data. So may be those above it, which looked like titles for their gaps."""
    below = [row for row in rows[at:] if any(row)]
    for row in reversed(rows[:at]):
        if count_filled(row) < 2 or not any(map(is_value, row)) or not is_data(row, below):
            break
        at -= 1
    message = (
        f"The file has no header, since it begins with data: {shown(rows[at])}. "
        f"If those are the names of its columns, set `header_row` to {at + 1}."
    )
    notices = [*_titles(rows[:at]), Notice(code="no_header", message=message)]
    return Header(_numbered(rows[at:]), 0, at, notices)


def _without_units(header: Header, rows: list[list[str]]) -> Header:
    below = [row for row in rows[header.body :] if any(row)]
    if not (below and _is_units_row(rows[header.body], below[1:])):
        return header
    message = f"The row under the header holds units and was left out: {shown(below[0])}."
    notices = [*header.notices, Notice(code="skipped_rows", message=message)]
    return replace(header, body=header.body + 1, notices=notices)


def _numbered(rows: Sequence[Row]) -> list[str]:
    return [f"column_{n}" for n in range(1, max(map(extent_of, rows)) + 1)]


def _joined(rows: list[list[str]], tiers: range, names: list[str]) -> Header:
    message = (
        f"Rows {tiers.start + 1} to {tiers.stop} were joined into one header: {shown(names)}. "
        "To take the names from one row, set `header_row`."
    )
    notices = [*_titles(rows[: tiers.start]), Notice(code="joined_header", message=message)]
    return Header(names, tiers.stop, tiers.stop, notices, rows[tiers.start : tiers.stop])


def _is_rule(row: Row) -> bool:
    """A line drawn with dashes."""
    return any(row) and all(_RULE.fullmatch(cell) for cell in row if cell)


def _header_position(rows: list[list[str]]) -> int:
    filled = [at for at, row in enumerate(rows) if any(row) and not _is_rule(row)] or [0]
    lower = [rows[at] for at in filled[len(filled) // 2 :]]
    extent, count = median_low(map(extent_of, lower)), median_low(map(count_filled, lower))
    candidates = filled[:_MOST_TITLES]
    first = next((at for at in candidates if _spans(rows[at], extent, count)), filled[0])
    if extent_of(rows[filled[0]]) > 1 and not _stands_out(rows, first):
        # What spans the table is data, so its header is narrower and stands above.
        first = next((at for at in reversed(filled) if at < first and _is_header(rows[at])), first)
    # Notes as wide as the table give themselves away by the blank row that follows them.
    for at, following in zip(candidates, filled[1:], strict=False):
        after_blank = first < at <= first + 10 and not any(rows[at - 1])
        if after_blank and _heads(rows[at], rows[following]) and extent_of(rows[at]) >= extent:
            above = [row for row in rows[first:at] if any(row)]
            if all(count_filled(row) <= 2 for row in above) and len(rows) - at > len(above):
                return at
    return first


def _stands_out(rows: list[list[str]], at: int) -> bool:
    """Labels that follow a blank row, or that stand over values."""
    over_values = any(is_value(cell) for row in rows[at + 1 : at + 6] for cell in row[:50])
    return is_labels(rows[at]) and (over_values or not any(rows[at - 1]))


def _spans(row: Row, extent: int, count: int) -> bool:
    is_comment = row[0].startswith(("# ", "//", "sep=")) and extent_of(row) != extent
    return not is_comment and extent_of(row) >= extent and count_filled(row) >= (count + 1) // 2


def _heads(row: Row, following: Row) -> bool:
    return (
        is_labels(row)
        and not any(cell.lower() in MISSING_WORDS for cell in row[: extent_of(row)])
        and any(map(is_value, following))
    )


def _titles(above: list[list[str]]) -> list[Notice]:
    if not (titles := [row for row in above if any(row)]):
        return []
    message = (
        f"The table was taken to start in row {len(above) + 1}, and what stands above it was left "
        f"out, beginning with {shown(titles[0])}. If that is wrong, set `header_row`."
    )
    return [Notice(code="skipped_rows", message=message)]


def _doubts(cells: Row, below: list[list[str]]) -> list[Notice]:
    recurs = bool(cells[0]) and sum(row[0] == cells[0] and row != cells for row in below) >= 3
    if is_positions(cells) or (is_labels(cells) and not recurs):
        return []
    message = (
        f"The header looks like a row of data: {shown(cells)}. "
        "If the file has no header, set `header_row` to 0."
    )
    return [Notice(code="header_looks_like_data", message=message)]


def _lacks_label_for_row_names(cells: Row, below: list[list[str]]) -> bool:
    """As R writes a table: every row starts with its number, and the header does not."""
    return (
        len(below) > 2
        and all(len(row) == len(cells) + 1 for row in below)
        and any(row[-1] for row in below)
        and [row[0] for row in below] == [str(n) for n in range(1, len(below) + 1)]
    )


def _is_units_row(row: Row, below: list[list[str]]) -> bool:
    """Short words over columns of numbers, and next to nothing elsewhere."""
    if len(below) < 2 or any(map(is_value, row)):
        return False
    words = {at: cell for at, cell in enumerate(row) if cell.lower() not in MISSING_WORDS}
    units = [
        cell
        for at, cell in words.items()
        if _UNIT.fullmatch(cell) and all(is_value(other[at]) for other in below[:5] if other[at:])
    ]
    if units and all(map(_BRACKETED.fullmatch, words.values())):
        return True
    return len(row) > 1 and len(units) == len(words) > 0


def _is_header(row: Row) -> bool:
    return extent_of(row) > 1 and is_labels(row)
