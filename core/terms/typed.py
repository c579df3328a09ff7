"""A column of typed values, from a frame or from records, and the ways in which it is read."""

import math
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from core.base import Bools, Floats, Ints
from core.tables.columns import Value

EPOCH = datetime(1970, 1, 1)


class Coded(NamedTuple):
    """`values[codes[row]]`"""

    values: list[Any]
    codes: Ints


Typed: TypeAlias = pl.Series | Coded | Floats
"""Among floats, NaN is a missing value."""


def as_number(value: float | datetime | time | timedelta) -> float:
    """Dates count days since 1970, clock times hours, and durations minutes."""
    match value:
        case datetime():
            return (value - EPOCH) / timedelta(days=1)
        case time():
            return (datetime.combine(EPOCH, value) - EPOCH) / timedelta(hours=1)
        case timedelta():
            return value / timedelta(minutes=1)
    return float(value)


def numbers_in(column: Typed) -> Floats:
    if isinstance(column, Coded):
        numbers = [np.nan if value is None else as_number(value) for value in column.values]
        return np.array(numbers)[column.codes]
    if isinstance(column, np.ndarray):
        return column
    if column.dtype == pl.Float64:
        return column.to_numpy()
    ticks = {pl.Datetime: 86_400e6, pl.Time: 3_600e9, pl.Duration: 60e6, pl.Boolean: 1.0}
    counts: Floats = column.to_physical().cast(pl.Float64).to_numpy()
    return counts / ticks[column.dtype.base_type()]


def missing_in(column: Typed) -> Bools:
    if isinstance(column, Coded):
        return np.array([value is None for value in column.values])[column.codes]
    if isinstance(column, np.ndarray):
        return np.isnan(column)
    return column.is_null().to_numpy() if column.has_nulls() else np.zeros(len(column), dtype=bool)


def values_in(column: Typed, rows: Ints | slice = slice(None)) -> list[Value]:
    if isinstance(column, Coded):
        return [column.values[code] for code in column.codes[rows].tolist()]
    if isinstance(column, np.ndarray):
        return [None if math.isnan(number) else number for number in column[rows].tolist()]
    return column[rows].to_list()


def coded(column: Typed) -> Coded:
    if isinstance(column, Coded):
        return column
    distinct, codes = factorise(pl.Series(column, nan_to_null=True))
    return Coded(distinct.to_list(), codes)


def factorise(series: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values, null included, and each row's place among them."""
    encoded = series.rechunk().to_arrow().dictionary_encode(null_encoding="encode")
    return pl.Series(encoded.dictionary), encoded.indices.to_numpy()
