"""Whether a table's first row is plainly data. Where that is in doubt, it is the header."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import mode

from core.tables.cells.dates import date_readings
from core.tables.cells.numbers import parse_number
from core.tables.cells.words import MISSING_WORDS
from core.tables.formats.rows import Row, is_labels, is_value, is_year

_SAMPLE = 10


def is_data(row: Row, below: Sequence[Row]) -> bool:
    """Each cell is like those under it, and some are values, or levels that recur."""
    if below[:2] == [row, row] and any(map(is_value, row)):  # No header comes thrice running.
        return True
    below = [other for other in below if other != row]
    if not below:
        return not (is_labels(row) or is_positions(row))
    columns: dict[int, list[str]] = {}
    for at, cell in enumerate(row):
        cells = [other[at] for other in below if _is_filled(other, at)]
        if cells and _is_filled(row, at):
            if not _is_like(cell, cells[:_SAMPLE]):
                return False
            columns[at] = cells
    numbers = [at for at in columns if parse_number(row[at]) is not None]
    words = {at: cells for at, cells in columns.items() if not is_value(row[at])}
    # A column that holds its own name or nothing is a tick box.
    recurs = any(3 <= cells.count(row[at]) < len(cells) for at, cells in words.items())
    is_new_level = any(row[at] not in c and len(c) >= 5 * len(set(c)) for at, c in words.items())
    if len(words) == len(columns):
        return recurs and not is_new_level
    if is_new_level and not recurs and all(row[at].isdigit() for at in numbers):
        return False
    if not recurs and _is_corner(row[0], [other[0] for other in below]):
        return False
    return not (numbers and _name_columns(row, {at: columns[at] for at in numbers}, below))


def is_positions(row: Row) -> bool:
    """0, 1, 2, as pandas names the columns of an array."""
    names = [cell for cell in row if cell]
    return len(names) > 2 and names == [str(at) for at in range(len(names))]


def _is_filled(row: Row, at: int) -> bool:
    return at < len(row) and row[at].lower() not in MISSING_WORDS


def _is_corner(cell: str, labels: list[str]) -> bool:
    """Over the labels of a cross table's rows stands nothing, or a name such as `town`."""
    if not all(label[:1].isalpha() for label in labels):
        return False
    return not cell or (cell[0].islower() and all(label[0].isupper() for label in labels))


def _is_like(cell: str, cells: list[str]) -> bool:
    kind, kinds = _kind(cell), list(map(_kind, cells))
    return kind == mode(kinds) if mode(kinds) in ("number", "date") else kind in kinds


def _kind(cell: str) -> str:
    if parse_number(cell) is not None:
        return "number"
    if date_readings(cell):
        return "date"
    return "code" if " " not in cell and any(map(str.isdigit, cell)) else "words"


def _name_columns(row: Row, columns: dict[int, list[str]], below: Sequence[Row]) -> bool:
    """Whether these numbers are names: years, positions, or a scale such as doses."""
    names = [row[at] for at in columns]
    if all(map(is_year, names)):
        return not all(2 * sum(map(is_year, cells)) > len(cells) for cells in columns.values())
    if names == [str(at) for at in range(len(names))]:
        return len(names) > 2 or not all(row[at] in cells for at, cells in columns.items())
    scale, *others = (
        [parse_number(line[at]) or 0 for at in columns if at < len(line)]
        for line in (row, *below[:_SAMPLE])
    )
    if _is_scale(scale) and 2 * sum(map(_is_scale, others)) < len(others):
        return True
    largest = max((abs(number) for other in others for number in other), default=0)
    return len(scale) > 1 and min(scale) > 10 * largest


def _is_scale(numbers: list[float]) -> bool:
    """Whole numbers at even steps, or a rise too long to be chance."""
    steps = [after - before for before, after in pairwise(numbers)]
    is_even = len(steps) > 1 and len(set(steps)) == 1 and not any(n % 1 for n in numbers)
    return (is_even or len(steps) > 3) and min(steps) > 0
