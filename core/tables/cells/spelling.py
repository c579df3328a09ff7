"""Typed values written out, in the one way that is always read back the same."""

from datetime import datetime, time, timedelta

from core.tables.cells.clocks import iso_duration
from core.tables.cells.numbers import LARGEST_EXACT
from core.tables.columns import Value


def to_json(value: Value) -> int | float | bool | str | None:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) <= LARGEST_EXACT else value
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    if isinstance(value, time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return iso_duration(value)
    return value


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(to_json(value))


def quoted(text: str, longest: int = 40) -> str:
    """A cell as a message shows it."""
    return f"'{text}'" if len(text) <= longest else f"'{text[:longest]}...'"
