"""Python's, NumPy's and pandas' values as those of JSON, spelt as the service reads them."""

import json
from collections.abc import Hashable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Any

_PLAIN = {NoneType, bool, int, str}


def to_json(value: object) -> bytes:
    return json.dumps(plain(value)).encode()


def column_name(label: Hashable) -> str:
    """The levels of a pandas MultiIndex are joined, as the rows of a file's header are."""
    if isinstance(label, tuple):
        return " ".join(filter(None, map(column_name, label)))
    return str(label)


def column_names(labels: Any) -> list[str]:
    """Of one label, or of several."""
    is_one = isinstance(labels, str) or not isinstance(labels, Iterable)
    return [*map(column_name, [labels] if is_one else labels)]


def plain_cells(cells: list[Any]) -> list[Any]:
    return cells if {*map(type, cells)} <= _PLAIN else [*map(plain, cells)]


def plain(value: Any) -> Any:
    """NaN, NaT and NA are None. What has no other spelling, such as a UUID, is its text."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, float):
        return float(value) if value == value else None
    if type(value) in (date, time):
        return value.isoformat()
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    match value:
        case Enum():
            return plain(value.value)
        case Decimal():
            is_whole = value.is_finite() and value == value.to_integral_value()
            return int(value) if is_whole else plain(float(value))
        case datetime():
            return _moment(value)
        case timedelta():
            return f"{'-' * (value < timedelta())}PT{abs(value).total_seconds():f}S"
        case Mapping():
            return {column_name(key): plain(each) for key, each in value.items()}
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
        case _ if hasattr(value, "dtype") and hasattr(value, "tolist"):
            return plain(_from_numpy(value))
        case Iterable() if not isinstance(value, str | bytes):
            return [*map(plain, value)]
    return str(value)


def _moment(moment: datetime) -> str:
    if str(moment.tzinfo) == "UTC":  # The service drops this zone from Arrow's times too.
        moment = moment.replace(tzinfo=None)
    return datetime.isoformat(moment).removesuffix("T00:00:00")  # Without pandas' nanoseconds.


def _from_numpy(value: Any) -> object:
    """`tolist` would give nanoseconds as an int, and a long double as itself."""
    kind = getattr(value.dtype, "kind", "O")
    if kind in "mM" and type(value).__module__ == "numpy":
        value = value.astype(f"{kind}8[us]")
    return (value.astype(float) if kind == "f" else value).tolist()
