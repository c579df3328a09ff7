"""What can be told of one row of text by looking at it."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from core.tables.cells.dates import date_readings
from core.tables.cells.numbers import number_readings
from core.tables.cells.spelling import quoted

Row: TypeAlias = Sequence[str]

_YEAR = re.compile(r"(19|20)\d\d")


def shown(row: Row) -> str:
    return quoted(", ".join(filter(None, row)), 60)


def is_labels(row: Row) -> bool:
    some = [cell for cell in row if cell][:50]
    return 2 * sum(is_value(cell) and not is_year(cell) for cell in some) < len(some)


def is_value(cell: str) -> bool:
    return bool(number_readings(cell) or date_readings(cell))


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell))


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def extent_of(row: Row) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)
