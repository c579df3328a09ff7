"""The parts of a value that a model can learn from: a date has a trend, a month and a weekday.

A part is a number, a key or a list of tokens. Each is defined once, for one value; a column is
done by its distinct values.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import polars as pl

from core.base import Bools, Floats, FrozenModel, Ints
from core.tables.columns import Value
from core.tables.values import as_text, leading_quantity, level_key, list_items

Values: TypeAlias = Mapping[str, Value]
View: TypeAlias = Literal[
    "number", "quantity", "count", "level", "gap", "month", "weekday", "hour", "words", "items"
]

GAP = ""
PAIR = "\x1f"  # Joins the keys of two columns.
WORD = re.compile(r"\w+|[$£€¥₹]")

EPOCH = datetime(1970, 1, 1)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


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


def _as_numbers(series: pl.Series) -> Floats:
    if series.dtype == pl.Float64:
        return series.to_numpy()
    ticks = {pl.Datetime: 86_400e6, pl.Time: 3_600e9, pl.Duration: 60e6, pl.Boolean: 1.0}
    counts: Floats = series.to_physical().cast(pl.Float64).to_numpy()
    return counts / ticks[series.dtype.base_type()]


_VIEWS: dict[View, Callable[[Any, str | None], Any]] = {
    "number": lambda value, _: as_number(value),
    "quantity": lambda text, _: leading_quantity(text),
    "count": lambda text, separator: float(len(list_items(text, separator))),
    "level": lambda value, _: as_text(value),
    "gap": lambda value, _: "present",
    "month": lambda date, _: _MONTHS[date.month - 1],
    "weekday": lambda date, _: _WEEKDAYS[date.weekday()],
    "hour": lambda clock, _: str(clock.hour),
    "words": lambda text, _: WORD.findall(text.lower()),
    "items": lambda text, separator: sorted({*map(level_key, list_items(text, separator))}),
}
_NUMBERS = ("number", "quantity", "count")
_TOKENS = ("words", "items")


class Keys(NamedTuple):
    """One key a row: `labels[codes[row]]`."""

    codes: Ints
    labels: list[str]


class Bags(NamedTuple):
    """Any number of tokens a row: `labels[codes[i]]` occurs in `rows[i]`."""

    rows: Ints
    codes: Ints
    labels: list[str]


class Part(FrozenModel):
    column: str
    view: View
    separator: str | None = None
    paired_with: str | None = None
    """A second column, whose level is joined to this one's."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.paired_with is None else (self.column, self.paired_with)

    @property
    def name(self) -> str:
        plain = self.view in ("number", "level", "gap")
        return self.column if plain else f"{self.view}({self.column})"

    def of_row(self, values: Values) -> Any:
        found = self._of(values[self.column])
        if self.paired_with is None:
            return found
        return found + PAIR + self._of(values[self.paired_with])

    def of_frame(self, frame: Mapping[str, pl.Series]) -> Floats | Keys | Bags:
        series = frame[self.column]
        if self.view == "number":
            return _as_numbers(series)
        if self.view == "gap":
            return _presence(series)
        if self.view in _TOKENS:
            return _bags(map(self._of, series.to_list()))
        keys = self._by_distinct_value(series)
        if self.view in _NUMBERS:
            return np.array(keys.labels, dtype=float)[keys.codes]
        if self.paired_with is None:
            return keys
        return _pairs(keys, self._by_distinct_value(frame[self.paired_with]))

    def _of(self, value: Value) -> Any:
        if value is not None:
            return _VIEWS[self.view](value, self.separator)
        return None if self.view in _NUMBERS else [] if self.view in _TOKENS else GAP

    def _by_distinct_value(self, series: pl.Series) -> Keys:
        if self.view != "level" and series.dtype == pl.Datetime:
            series = series.dt.truncate("1h")  # No calendar part is finer.
        if isinstance(series.dtype, pl.Enum):
            levels, places = series.dtype.categories.to_list(), series.to_physical()
            places = places.cast(pl.Int32).fill_null(len(levels)) if places.has_nulls() else places
            return Keys(places.to_numpy(), [*map(self._of, [*levels, None])])
        distinct, codes = factorise(series)
        return Keys(codes, [*map(self._of, distinct.to_list())])


def factorise(series: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct values, a gap included, and each row's place among them."""
    encoded = series.rechunk().to_arrow().dictionary_encode(null_encoding="encode")
    return pl.Series(encoded.dictionary), encoded.indices.to_numpy()


def gaps_in(series: pl.Series) -> Bools:
    return series.is_null().to_numpy() if series.has_nulls() else np.zeros(len(series), dtype=bool)


def _presence(series: pl.Series) -> Keys:
    if series.has_nulls():
        return Keys(gaps_in(series).view(np.int8), ["present", GAP])
    return Keys(np.broadcast_to(np.int8(0), len(series)), ["present"])  # It takes no memory.


def _bags(token_lists: Iterable[list[str]]) -> Bags:
    index: dict[str, int] = {}
    lengths: list[int] = []
    codes: list[int] = []
    for tokens in token_lists:
        lengths.append(len(tokens))
        codes += [index.setdefault(token, len(index)) for token in tokens]
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    return Bags(rows, np.array(codes, dtype=np.int32), list(index))


def _pairs(left: Keys, right: Keys) -> Keys:
    width = len(right.labels)
    seen, codes = np.unique(left.codes.astype(np.int64) * width + right.codes, return_inverse=True)
    labels = [left.labels[i // width] + PAIR + right.labels[i % width] for i in seen.tolist()]
    return Keys(codes, labels)


@dataclass(frozen=True)
class Cells:
    """The parts of some rows. They depend on no plan, so every twin shares one parsing."""

    rows: int
    parts: Mapping[Part, Any]

    @classmethod
    def of(cls, frame: Mapping[str, pl.Series], parts: Iterable[Part], rows: int) -> Self:
        return cls(rows, {part: part.of_frame(frame) for part in parts})

    @property
    def nbytes(self) -> int:
        return sum(map(_size, self.parts.values()))

    def where(self, keep: Bools) -> "Cells":
        chosen = np.flatnonzero(keep)
        return Cells(len(chosen), {p: _take(cell, keep, chosen) for p, cell in self.parts.items()})


def _size(cells: Floats | Keys | Bags) -> int:
    if isinstance(cells, np.ndarray):
        return cells.nbytes
    is_broadcast = cells.codes.strides == (0,)
    return (0 if is_broadcast else 2 * cells.codes.nbytes) + 64 * len(cells.labels)


def _take(cells: Floats | Keys | Bags, keep: Bools, chosen: Ints) -> Floats | Keys | Bags:
    if isinstance(cells, Keys):
        codes, labels = cells  # With one label, any code is as good as another.
        return Keys(codes[: len(chosen)] if len(labels) == 1 else codes.take(chosen), labels)
    if isinstance(cells, Bags):
        kept = keep[cells.rows]
        return Bags((np.cumsum(keep) - 1)[cells.rows[kept]], cells.codes[kept], cells.labels)
    return cells.take(chosen)
