"""pandas' frames, with pyarrow or without."""

from collections.abc import Mapping
from datetime import time, tzinfo
from types import NoneType
from typing import IO, Any

import nanoarrow as na
import numpy as np
import pandas as pd

from lineal.tables import arrow
from lineal.tables.base import Column, FrameKind, Table
from lineal.tables.cells import column_name, plain, plain_cells

_TEXT = (na.Type.STRING, na.Type.LARGE_STRING)
_WITH_MISSING: dict[type, str] = {int: "Int64", bool: "boolean"}


class Pandas(FrameKind):
    def __init__(self, index: pd.Index | None = None) -> None:
        self._index = index

    def of_columns(self, columns: Mapping[str, Column]) -> pd.DataFrame:
        return pd.DataFrame({name: _values(column) for name, column in columns.items()})

    def of_arrow(self, stream: IO[bytes]) -> pd.DataFrame:
        with na.ArrayStream.from_readable(stream) as batches:
            table = batches.read_all()
        columns = {each.schema.name: _from_arrow(each) for each in table.iter_children()}
        return pd.DataFrame(columns, copy=False)

    def beside(self, frame: pd.DataFrame, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
        first = pd.DataFrame({name: each.reset_index(drop=True) for name, each in columns.items()})
        return pd.concat([first, frame], axis="columns")

    def with_index(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self._index is not None:
            frame.index = self._index.copy()
        return frame


def _values(column: Column) -> Any:
    kinds = {*map(type, column.cells)}
    has_missing, kinds = NoneType in kinds, kinds - {NoneType}
    if kinds == {str} or (column.is_text and not kinds):
        return pd.Series(column.cells, dtype=str)
    if kinds <= {float}:
        return np.array(column.cells, dtype=float)
    dtype = _WITH_MISSING.get(kinds.pop()) if has_missing and len(kinds) == 1 else None
    return pd.Series(column.cells, dtype=dtype)


def _from_arrow(array: na.Array) -> Any:
    chunks, kind = list(array.iter_chunk_views()), array.schema.type
    missing = sum(chunk.null_count for chunk in chunks)
    if kind in _TEXT and missing == len(array):  # As the warnings mostly are.
        return pd.Series([None], dtype=str).array.take(np.zeros(missing, int))
    if kind in (na.Type.DOUBLE, na.Type.INT64, na.Type.BOOL) and not missing:
        return np.array(array.to_pysequence())
    return _values(Column(array.to_pylist(), kind in _TEXT))


class PandasTable(Table):
    def __init__(self, given: pd.DataFrame | pd.Series, *, with_index: bool) -> None:
        frame = given.to_frame() if isinstance(given, pd.Series) else given
        columns = list(frame.items())
        if with_index:
            taken = {column_name(label) for label in frame.columns}
            levels = {column_name(n): at for at, n in enumerate(frame.index.names) if n is not None}
            columns += [
                (name, pd.Series(frame.index.get_level_values(at)))
                for name, at in levels.items()
                if name not in taken
            ]
        super().__init__((label for label, _ in columns), len(frame))
        self._columns = {name: each for name, (_, each) in zip(self.names, columns, strict=True)}
        self.kind = Pandas(frame.index)

    def series(self, name: str) -> pd.Series:
        return self._columns[name]

    def cells(self, name: str, most: int | None = None) -> list[Any]:
        values = self._columns[name].array[:most]
        if isinstance(values, pd.Categorical):
            levels = np.fromiter([*map(plain, values.categories), None], object)
            return list(levels[values.codes].tolist())  # The code of a missing value is -1.
        if isinstance(values.dtype, pd.StringDtype):
            return list(values.to_numpy(object, na_value=None).tolist())
        return plain_cells(values.tolist())

    def categoricals(self) -> list[str]:
        return [name for name, each in self._columns.items() if _is_categorical(each)]

    def write(self, file: IO[bytes]) -> None:
        columns = {
            name: _as_arrow(series) or _as_buffer(series) or arrow.of_cells(self.cells(name))
            for name, series in self._columns.items()
        }
        arrow.write(file, columns, self.rows)


def _is_categorical(series: pd.Series) -> bool:
    return str(series.dtype).startswith(("category", "dictionary"))  # The second is Arrow's.


def _as_arrow(series: pd.Series) -> arrow.Column | None:
    """None unless pandas holds it in Arrow already, in a type that can go as it is."""
    if not isinstance(series.array, pd.arrays.ArrowExtensionArray):
        return None
    cells = series.array.__arrow_array__()
    if na.schema(cells.type).type not in (*_TEXT, na.Type.TIMESTAMP, na.Type.DATE32):
        return None
    # A copy, since nanoarrow cannot write a slice.
    return lambda rows: na.c_array(
        cells.take(np.arange(*rows.indices(len(cells)))).combine_chunks()
    )


def _as_buffer(series: pd.Series) -> arrow.Column | None:
    """None unless its values can go as they lie in memory."""
    kind, zone = series.dtype.kind, getattr(series.dtype, "tz", None)
    if kind in "biuf":
        dtype, schema = {
            "b": (bool, na.bool_()),
            "i": (np.int64, na.int64()),
            "u": (np.uint64, na.uint64()),
            "f": (np.float64, na.float64()),
        }[kind]
        values = series.to_numpy(dtype, na_value=False if kind == "b" else 0)
    elif kind in "mM" and (zone is not None or isinstance(series.dtype, np.dtype)):
        name = zone and _name_of(zone)
        if zone and not name:
            return None
        schema = na.duration("us") if kind == "m" else na.timestamp("us", name)
        values = series.to_numpy(f"{kind}8[us]").view(np.int64)
    else:
        return None
    is_there = series.notna().to_numpy(bool)

    def array(rows: slice) -> Any:
        data = _bits(values[rows]) if kind == "b" else np.ascontiguousarray(values[rows])
        return na.c_array_from_buffers(schema, len(values[rows]), [_bits(is_there[rows]), data])

    return array


def _name_of(zone: tzinfo) -> str | None:
    """As Arrow knows it."""
    if zone.utcoffset(None) is None:
        return getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo's, or pytz's.
    return "UTC" if str(zone) == "UTC" else time(tzinfo=zone).isoformat().removeprefix("00:00:00")


def _bits(flags: Any) -> Any:
    return np.packbits(flags, bitorder="little")
