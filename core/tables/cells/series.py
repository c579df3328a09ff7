"""Reading a whole column by its rules: clean cells at once, then the rest one spelling each."""

import math
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from core.tables.cells.dates import MICROSECONDS_IN
from core.tables.cells.reader import Reader, missing_values, value_reader
from core.tables.cells.words import SPACES
from core.tables.columns import TEXT_TYPES, Column, ColumnType, Value

DTYPES: dict[ColumnType, pl.DataType] = {
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Datetime("us"),
    "time": pl.Time(),
    "duration": pl.Duration("us"),
    "category": pl.String(),
    "text": pl.String(),
    "list": pl.String(),
    "id": pl.String(),
}
_CLOCK = r"[0-9]{1,2}:[0-5][0-9](:[0-5][0-9](\.[0-9]{1,6})?)?"
USUAL_CLOCK = rf"([T ]{_CLOCK}(Z|[-+][01][0-9]:[0-5][0-9])?)?"
ISO_DATE = rf"^[12][0-9]{{3}}-[0-9]{{1,2}}-[0-9]{{1,2}}{USUAL_CLOCK}$"
_FEW = 128  # Cells that are quicker to read one by one.
_FORMATS = [f"%Y-%m-%d{clock}" for clock in (" %H:%M:%S", "", " %H:%M", " %H:%M:%S%.f")]
_USUAL_UNIX_TIME = (datetime(1970, 1, 1) - datetime(1000, 1, 1)) / timedelta(microseconds=1)


def read_series(column: Column, series: pl.Series) -> tuple[pl.Series, pl.Series]:
    """`value_reader` for a series of any dtype: the typed cells, and a mask of the unreadable.

    Unreadable cells are null among the typed. NaN is a missing value here, as data frames mean it.
    """
    if _needs_no_reading(column, series):
        return series, pl.Series(series.name, np.zeros(len(series), dtype=bool))
    cells = _plain(column, series.alias(""))  # Polars would take ^a.*$ for a pattern.
    typed, unreadable = (_read_each if len(cells) <= _FEW else _read_many)(column, cells)
    return typed.alias(series.name), unreadable.alias(series.name)


def _needs_no_reading(column: Column, cells: pl.Series) -> bool:
    """Finite doubles for a number. Any NaN or infinity would show in their sum."""
    is_plain = column.type == "number" and not (column.stored_as or column.gap_words)
    return is_plain and cells.dtype == pl.Float64 and math.isfinite(cells.sum())


def _read_many(column: Column, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    typed = _read_clean(column, cells)
    unreadable = typed.is_null() & cells.is_not_null()  # Until they have been looked at.
    if typed.null_count() > cells.null_count():
        places = unreadable.arg_true()
        values, failed = _read_distinct(column, cells.gather(places))
        typed = values if len(places) == len(cells) else typed.clone().scatter(places, values)
        unreadable = unreadable.scatter(places, failed)
    return typed, unreadable


def _plain(column: Column, cells: pl.Series) -> pl.Series:
    dtype = cells.dtype
    if dtype.is_float():
        return cells.fill_nan(None) if cells.is_nan().any() else cells
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return cells.cast(pl.String)
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        zoned = cells if column.local_clock else cells.dt.convert_time_zone("UTC")
        return zoned.dt.replace_time_zone(None)
    return cells


def _read_clean(column: Column, cells: pl.Series) -> pl.Series:
    """The cells that need no thought. All others are null."""
    dtype = DTYPES[column.type]
    if column.stored_as in (None, *TEXT_TYPES):
        if column.type == "number" and (cells.dtype == pl.String or cells.dtype.is_numeric()):
            return _clean_numbers(column, cells)
        if not column.gap_words:
            if column.type in TEXT_TYPES and (cells.dtype == pl.String or cells.dtype.is_integer()):
                text = cells.cast(dtype).str.strip_chars(SPACES)
                return _without(text, text == "")
            if column.epoch_unit and column.type == "date" and not cells.dtype.is_temporal():
                return _unix_times(column, cells, MICROSECONDS_IN[column.epoch_unit])
            if column.type == "date" and cells.dtype == pl.String:
                return _clean_dates(column, cells)
            if cells.dtype.base_type() == dtype.base_type():
                return cells.cast(dtype)
    return _nulls(dtype, len(cells))


def _clean_numbers(column: Column, cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String and column.decimal == ",":
        numbers = _dressed_numbers(column, cells)
    else:
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.null_count() - cells.null_count() > max(100, len(cells) // 20):
            numbers = numbers.fill_null(_dressed_numbers(column, cells))
    numbers = _without(numbers, ~numbers.is_finite())
    if missing := missing_values(column):
        numbers = _without(numbers, numbers.is_in(list(missing)))
    return numbers


def _dressed_numbers(column: Column, cells: pl.Series) -> pl.Series:
    decimal, group = (".", ",") if column.decimal == "." else (",", ".")
    whole = f"([0-9]{{1,30}}|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}}){{1,9}})"
    usual = f"^ *-?[$€£]?{whole}([{decimal}][0-9]{{1,30}})?([eE][-+]?[0-9]+)?%? *$"
    text = _without(cells, ~cells.str.contains(usual))
    text = text.str.replace_many([decimal, group, *"$€£% "], [".", "", "", "", "", "", ""])
    return text.cast(pl.Float64, strict=False)


def _clean_dates(column: Column, cells: pl.Series) -> pl.Series:
    if column.date_order in ("dmy", "mdy"):
        iso = "$3-$2-$1" if column.date_order == "dmy" else "$3-$1-$2"
        for mark in "/.-":
            cells = cells.str.replace(rf"^(\d\d?)[{mark}](\d\d?)[{mark}](\d{{4}})", iso)
    text = _without(cells, ~cells.str.contains(ISO_DATE)).str.replace_many(["T", "Z"], [" ", ""])
    is_zoned = text.str.contains(r"[-+]..:..$")
    if not is_zoned.any():
        return _iso_dates(text)
    dates = _iso_dates(text.str.head(-6).zip_with(is_zoned, text))
    if column.local_clock:
        return dates
    # 05:30 as 530, then as minutes.
    offset = _without(text, ~is_zoned).str.tail(6).str.replace(":", "", literal=True).cast(pl.Int64)
    minutes = offset.sign() * (offset.abs() // 100 * 60 + offset.abs() % 100)
    return dates - (minutes.fill_null(0) * 60_000_000).cast(DTYPES["duration"])


def _iso_dates(text: pl.Series) -> pl.Series:
    dates = _nulls(DTYPES["date"], len(text))
    first = text.drop_nulls().head(1).str.join().item()
    # A layout is slow to fail, so that of the first cell goes first.
    for layout in sorted(
        _FORMATS, key=lambda one: any(one.count(c) != first.count(c) for c in ":.")
    ):
        if text.null_count() < len(text):
            read = text.str.to_datetime(layout, time_unit="us", strict=False)
            dates = dates.fill_null(read)
            text = _without(text, read.is_not_null())
    return dates


def _unix_times(column: Column, cells: pl.Series, microseconds_each: float) -> pl.Series:
    if not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return _nulls(DTYPES["date"], len(cells))
    counts = (_clean_numbers(column, cells) * microseconds_each).round()
    return _without(counts, counts.abs() > _USUAL_UNIX_TIME).cast(pl.Int64).cast(DTYPES["date"])


def _nulls(dtype: pl.DataType, length: int) -> pl.Series:
    return pl.Series(dtype=dtype).extend_constant(None, length)


def _without(cells: pl.Series, unwanted: pl.Series) -> pl.Series:
    return _nulls(cells.dtype, 1).zip_with(unwanted, cells) if unwanted.any() else cells


def _read_distinct(column: Column, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        return _read_each(column, cells)
    distinct = cells.unique()
    values, failed = _read_each(column, distinct)
    places = cells.replace_strict(distinct, pl.int_range(len(distinct), eager=True))
    return values.gather(places), failed.gather(places)


def _read_each(column: Column, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    read = value_reader(column)
    outcomes = [_attempt(read, raw) for raw in cells.to_list()]
    values = pl.Series([value for value, _ in outcomes], dtype=DTYPES[column.type])
    return values, pl.Series([failed for _, failed in outcomes], dtype=pl.Boolean)


def _attempt(read: Reader, raw: object) -> tuple[Value, bool]:
    try:
        return read(raw), False
    except ValueError:
        return None, True
