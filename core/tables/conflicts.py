"""A dataset was typed on its own. A model may use it only where it would have read it alike."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from core.errors import InputError
from core.tables.cells.dates import USUAL_FIRST_YEAR
from core.tables.cells.reader import readable
from core.tables.cells.spelling import as_text, quoted
from core.tables.cells.words import level_key
from core.tables.columns import TEXT_TYPES, Column, Value
from core.tables.table import Table


class Expected(NamedTuple):
    """A column as a model reads it."""

    column: Column
    levels: Iterable[str]


def checked_frames(
    table: Table, expected: Iterable[Expected], names: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    """The table's frames. Raises InputError where storing them may have changed a value."""
    by_key = {level_key(column.name): column for column in table.columns}
    blurred, centuries, in_utc = {}, {}, set()
    for column, levels in expected:
        if stored := by_key.get(level_key(column.name)):
            _check_rules(stored, column)
            _check_clocks(stored, column)
            _check_dropped(stored, column)
            if found := _blurred_levels(stored, column, levels):
                blurred[stored.name] = found
            if stored.first_year and column.type == "date":
                centuries[stored.name] = stored.first_year, column.first_year or USUAL_FIRST_YEAR
            if not column.local_clock:
                in_utc.add(stored.name)
    for frame in table.in_utc(in_utc).frames(names):
        columns = frame.to_dict()
        for name in blurred.keys() & columns.keys():
            _check_values(name, columns[name], blurred[name])
        for name in centuries.keys() & columns.keys():
            _check_century(name, columns[name], *centuries[name])
        yield frame


def _check_rules(stored: Column, wanted: Column) -> None:
    if stored.type not in (wanted.type, wanted.stored_as):
        return
    rule = "decimal" if stored.type == "number" else "date_order"
    own, other = getattr(stored, rule), getattr(wanted, rule)
    if stored.guessed and other not in (own, None):
        problem = f"was read with `{rule}` '{own}', but the model's training file with '{other}'"
        raise _conflict(stored.name, problem, f"`{rule}` set to the one that this file uses")
    if (stored.unit and stored.unit != wanted.unit) or (stored.magnitudes and wanted.unit):
        problem = "is not in the unit of the model's training file"
        raise _conflict(stored.name, problem, "its numbers written as they were there")


def _check_clocks(stored: Column, wanted: Column) -> None:
    name, types = stored.name, (stored.type, wanted.type)
    if stored.numeric_dates and wanted.type == "number":
        raise _lost_text(name, "was read as dates, but the model takes its numbers as they are")
    if types == ("duration", "time"):
        raise _lost_text(name, "was read as durations, but the model takes times of day")
    is_turned = stored.guessed and stored.minutes_first != wanted.minutes_first
    if types == ("duration", "duration") and is_turned:
        raise _lost_text(name, "differs from the model's on whether 48:45 starts with hours")
    if stored.type == "date" and wanted.has_offsets and wanted.local_clock > stored.local_clock:
        problem = "has its times in UTC, but the model reads each clock as it was written"
        raise _conflict(name, problem, "its offsets")


def _check_century(name: str, cells: pl.Series, own: int, other: int) -> None:
    years = cells.alias("").dt.year()
    moved = years.filter(years.is_between(own, own + 99) & ~years.is_between(other, other + 99))
    if len(moved):
        problem = f"may have read {moved[0] % 100:02} as {moved[0]}, which the model would not"
        raise _lost_text(name, problem)


def _check_dropped(stored: Column, wanted: Column) -> None:
    for word in stored.dropped:
        if word not in wanted.dropped and readable(wanted, word) is not None:
            raise _lost_text(
                stored.name, f"has {quoted(word)} as a missing value, but the model reads it"
            )


def _blurred_levels(stored: Column, wanted: Column, levels: Iterable[str]) -> dict[Value, str]:
    """The levels that the dataset cannot tell from other codes, by the value that it holds."""
    if stored.type in TEXT_TYPES or (wanted.stored_as or wanted.type) not in TEXT_TYPES:
        return {}

    def is_blurred(value: Value, level: str) -> bool:
        may_have_had_zeros = stored.padded and isinstance(value, float) and not value.is_integer()
        return may_have_had_zeros or level_key(as_text(value)) != level_key(level)

    values = ((readable(stored, level), level) for level in levels)
    return {
        value: level for value, level in values if value is not None and is_blurred(value, level)
    }


def _check_values(name: str, cells: pl.Series, blurred: Mapping[Value, str]) -> None:
    for value in cells.alias("").unique(maintain_order=True):
        if value in blurred:
            problem = f"holds {as_text(value)}, which may or may not have been the model's level"
            raise _lost_text(name, f"{problem} {quoted(blurred[value])}")


def _lost_text(name: str, problem: str) -> InputError:
    return _conflict(name, problem, f"`text` set to '{name}'")


def _conflict(name: str, problem: str, remedy: str) -> InputError:
    detail = f"The dataset's column '{name}' {problem}. Upload the file again with {remedy}."
    return InputError("conflicting_column", detail, name)
