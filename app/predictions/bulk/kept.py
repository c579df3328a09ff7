"""The columns that are passed through to the answer."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from core.errors import Fault, InputError, did_you_mean
from core.tables.values import level_key, to_json


def kept_columns(columns: Mapping[str, pl.Series], names: Sequence[str]) -> list[pl.Series]:
    return [columns[_key(name, columns)].alias(name) for name in dict.fromkeys(names)]


def kept_of_records(rows: Sequence[dict[str, Any]], names: Sequence[str]) -> list[pl.Series]:
    return [
        _series(name, [row[_key(name, row, at)] for at, row in enumerate(rows)])
        for name in dict.fromkeys(names)
    ]


def free_names(kept: Sequence[pl.Series], taken: Collection[str]) -> list[str]:
    """A kept column called `value` must not hide the prediction: it becomes `input_value`."""
    names, used = [], {*taken, *(series.name for series in kept)}
    for series in kept:
        name = series.name
        if name in taken:
            while name in used:
                name = f"input_{name}"
            used.add(name)
        names.append(name)
    return names


def json_values(series: pl.Series) -> list[object]:
    """As a dataset's rows are given: whole numbers without a point, and dates in ISO 8601."""
    values = series.to_list()
    return (
        list(map(to_json, values))
        if series.dtype.is_float() or series.dtype.is_temporal()
        else values
    )


def _key(name: str, keys: Collection[str], row: int | None = None) -> str:
    if name in keys:
        return name
    for key in keys:
        if level_key(key) == level_key(name):
            return key
    where = "The table" if row is None else f"Row {row}"
    detail = f"{where} has no column '{name[:100]}' to keep.{did_you_mean(name, keys)}"
    raise InputError("unknown_column", detail, faults=[Fault(row, name, detail)])


def _series(name: str, values: list[Any]) -> pl.Series:
    """Of the values' own type if they share one that holds them exactly, else as text."""
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if kinds == {bool} or (kinds == {int} and all(value.bit_length() < 64 for value in present)):
        return pl.Series(name, values)
    if float in kinds and all(
        type(value) is float or (type(value) is int and value.bit_length() <= 53)
        for value in present
    ):
        return pl.Series(name, values, pl.Float64, strict=False)
    texts = [
        v if v is None or type(v) is str else json.dumps(v, ensure_ascii=False) for v in values
    ]
    return pl.Series(name, texts, pl.String)
