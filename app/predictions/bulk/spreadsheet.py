"""CSV that a spreadsheet can open without running any of it."""

import csv
import io
from collections.abc import Iterable

import orjson
import polars as pl
import pyarrow as pa

from app.predictions.bulk.kept import json_values

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^\s*[-+]?[$€£]?[0-9.,]*([0-9][eE][-+]?[0-9]+)?%?\s*$"


def header_line(names: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(_inert(pl.Series(list(names))))
    return line.getvalue().removesuffix("\r\n").encode() + b"\n"


def cells(series: pl.Series) -> pl.Series:
    return _inert(series) if series.dtype == pl.String else series


def kept_cells(kept: pa.ChunkedArray) -> pl.Series:
    """Spelt as in a JSON answer. Numbers and text take a quicker way there."""
    if pa.types.is_float64(kept.type):  # An id that was stored as a number is 7, not 7.0.
        return pl.Series(kept).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if pa.types.is_integer(kept.type) or kept.type in (pa.string(), pa.large_string()):
        return pl.Series(kept)
    texts = [cell if cell is None else as_cell(cell) for cell in json_values(kept)]
    return pl.Series(texts, dtype=pl.String)


def as_cell(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _inert(text: pl.Series) -> pl.Series:
    """An apostrophe makes a spreadsheet take the cell as text. -5 stays a number."""
    risky = text.str.contains(_FORMULA)
    if not risky.any():
        return text
    return ("'" + text).zip_with((risky & ~text.str.contains(_NUMBER)).fill_null(False), text)
