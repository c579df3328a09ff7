"""What is known about a column: its type, and the rules by which its cells are read."""

from datetime import datetime, time, timedelta
from typing import Literal, TypeAlias

from core.base import FrozenModel

ColumnType: TypeAlias = Literal[
    "number", "boolean", "category", "text", "date", "time", "duration", "list", "id"
]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
DecimalMark: TypeAlias = Literal[".", ","]

# The types whose cells are stored as they were written.
TEXT_TYPES = ("category", "text", "list", "id")

# A typed cell. Categories, text, lists and ids are strings, and a missing value is None.
Value: TypeAlias = float | bool | str | datetime | time | timedelta | None


class Column(FrozenModel):
    name: str
    type: ColumnType
    missing: int = 0
    decimal: DecimalMark = "."
    date_order: DateOrder | None = None
    gap_words: tuple[str, ...] = ()
    """This column's own spellings of a missing value, such as "-200" or a recurring "Free"."""
    dropped: tuple[str, ...] = ()
    """Some of the spellings that became missing values though the caller did not ask for it."""
    guessed: bool = False
    """Whether the decimal mark or date order was inferred, and another would change a value."""
    separator: str | None = None
    """What stands between the items of a list."""
    unit: str | None = None
    """What follows every number, such as "kg"."""
    magnitudes: bool = False
    """Whether 1.2K is 1200, and so on for millions and billions."""
    numeric_dates: bool = False
    """Whether dates are written as numbers, such as a spreadsheet's 45355."""
    stored_as: ColumnType | None = None
    """The dataset's own type, where a training request asked for another."""
