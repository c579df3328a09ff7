"""Telling what the caller gave. pandas and Polars are imported only if they are in use."""

import sys
from collections.abc import Iterable, Mapping
from datetime import datetime, time, timedelta
from typing import Any, Literal, TypeAlias

from lineal.answers import Json
from lineal.tables.base import Column, FrameKind, Table
from lineal.tables.records import Records

To: TypeAlias = Literal["pandas", "polars", "records"]


def table_of(given: Any, *, with_index: bool) -> Table:
    """`with_index` makes columns of the named levels of a pandas index."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(given, pandas.DataFrame | pandas.Series):
        from lineal.tables.pandas_frames import PandasTable

        return PandasTable(given, with_index=with_index)
    if polars and isinstance(given, polars.DataFrame | polars.LazyFrame | polars.Series):
        from lineal.tables.polars_frames import PolarsTable

        return PolarsTable(given)
    is_other = isinstance(given, Mapping | bytes) or hasattr(given, "shape")
    if isinstance(given, Iterable) and not is_other:
        return Records(given)
    raise TypeError(
        f"A {type(given).__name__} is no table. "
        "Give a pandas or Polars frame, a list of dicts, a path or a dataset."
    )


def chosen_kind(to: To | None, usual: FrameKind | None) -> FrameKind | None:
    """None stands for records."""
    if to == "pandas":
        from lineal.tables.pandas_frames import Pandas

        return usual if isinstance(usual, Pandas) else Pandas()
    if to == "polars":
        from lineal.tables.polars_frames import Polars

        return Polars()
    if to not in (None, "records"):
        raise ValueError(f"'to' must be 'pandas', 'polars' or 'records', not {to!r}.")
    return None if to else usual


def from_items(columns: list[Json], items: list[Json], kind: FrameKind | None) -> Any:
    """The service's records, with their dates, times and durations as Python's."""
    for column in columns:
        if read := _READERS.get(column["type"]):
            name = column["name"]
            for item in items:
                item[name] = item[name] and read(item[name])
    if kind is None:
        return items
    return kind.of_columns(
        {
            each["name"]: Column([item[each["name"]] for item in items], each["type"] != "number")
            for each in columns
        }
    )


def _duration(text: str) -> timedelta:
    """Such as -PT2H0.5S."""
    sign, _, rest = text.partition("PT")
    length = timedelta()
    for letter, unit in (("H", "hours"), ("M", "minutes"), ("S", "seconds")):
        if letter in rest:
            amount, _, rest = rest.partition(letter)
            length += timedelta(**{unit: float(amount)})
    return -length if sign else length


_READERS: dict[str, Any] = {
    "date": datetime.fromisoformat,
    "time": time.fromisoformat,
    "duration": _duration,
}
