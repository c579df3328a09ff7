"""CSV that a spreadsheet can open without running any of it."""

import csv
import io
from collections.abc import Iterable

import orjson
import polars as pl

from app.predictions.bulk.kept import json_values

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^\s*[-+]?[$€£]?[0-9.,]*([0-9][eE][-+]?[0-9]+)?%?\s*$"


def header_line(names: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(_inert(pl.Series(list(names))))
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def cells(series: pl.Series) -> pl.Series:
    if series.dtype == pl.String:
        return _inert(series)
    if series.dtype.is_temporal():
        return _inert(pl.Series(json_values(series), dtype=pl.String))
    if series.dtype.is_nested():
        lists = (None if items is None else _json(items) for items in series.to_list())
        return pl.Series(list(lists), dtype=pl.String)
    return series


def without_needless_point(series: pl.Series) -> pl.Series:
    """An id that was stored as a number is 7, not 7.0."""
    if not series.dtype.is_float():
        return series
    return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def _json(items: list[object]) -> str:
    return orjson.dumps(items, default=str).decode()


def _inert(text: pl.Series) -> pl.Series:
    """An apostrophe makes a spreadsheet take the cell as text. -5 stays a number."""
    risky = text.str.contains(_FORMULA)
    if not risky.any():
        return text
    return ("'" + text).zip_with((risky & ~text.str.contains(_NUMBER)).fill_null(False), text)
