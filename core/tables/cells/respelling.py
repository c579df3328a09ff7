"""Stored dates and durations as they were written, for a model that reads that in another way."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import TypeAlias

import polars as pl

from core.tables.cells.dates import MICROSECONDS_IN, SPREADSHEET_EPOCH
from core.tables.columns import Column

Respelling: TypeAlias = Callable[[pl.Series], pl.Series]


def as_numbers(column: Column, dates: pl.Series) -> pl.Series:
    """For a column with an `epoch_unit`, or that is written as day counts or as 20240304."""
    if column.written_as == "yyyymmdd":
        return dates.dt.strftime("%Y%m%d").cast(pl.Float64)
    if column.epoch_unit:
        counts, each = dates.dt.epoch("us"), MICROSECONDS_IN[column.epoch_unit]
    else:
        counts, each = (dates - SPREADSHEET_EPOCH).dt.total_microseconds(), 86_400e6
    # Polars would multiply by the reciprocal, and miss whole numbers.
    return pl.Series(counts.to_numpy() / each, nan_to_null=True)


def in_century(first_year: int, dates: pl.Series) -> pl.Series:
    """With the same last two digits of each year, in the hundred years from `first_year`."""
    years = dates.dt.year()
    shifts = first_year + (years - first_year) % 100 - years
    return dates.dt.offset_by(shifts.cast(pl.String) + "y")


def as_clocks(column: Column, lengths: pl.Series) -> pl.Series:
    """For a column that is written with two fields, or as on a stopwatch."""
    return respelt(partial(_clock, column), lengths)


def respelt(spell: Callable[..., str], cells: pl.Series) -> pl.Series:
    distinct = cells.drop_nulls().unique()
    texts = pl.Series([*map(spell, distinct)], dtype=pl.String)
    return cells.replace_strict(distinct, texts, default=None, return_dtype=pl.String)


def _clock(column: Column, length: timedelta) -> str:
    sign = "-" if length < timedelta(0) else ""
    minutes, seconds = divmod(round(abs(length).total_seconds()), 60)
    hours = f"{sign}{minutes // 60}:{minutes % 60:02}"
    if not column.minutes_first:
        return hours
    if column.written_as == "stopwatch" and minutes >= 60:
        return f"{hours}:{seconds:02}"
    return f"{sign}{minutes}:{seconds:02}"
