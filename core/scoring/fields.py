"""One input of a model: how its cells are read, and which of them are wrong or odd."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from types import NoneType
from typing import Any, NamedTuple, Protocol, TypeAlias, TypedDict

import numpy as np
import polars as pl

from core.base import Bools, Floats, Ints, Memo
from core.tables.cells.numbers import has_percent_sign
from core.tables.columns import Value
from core.tables.values import as_text, read_series, value_reader
from core.terms.axes import Axis
from core.terms.effects import Lookup
from core.terms.parts import CALENDAR_LEVELS, MISSING, Cells, Part
from core.terms.plan import Input
from core.terms.typed import Coded, Typed, as_number, factorise, missing_in, values_in

Raw: TypeAlias = list[Any] | pl.Series

_FAR = 0.5  # A number is out of range this many training ranges beyond either end.


class RowWarning(TypedDict):
    code: str
    column: str
    message: str


class Field:
    def __init__(
        self, given: Input, axes: Sequence[Axis], lookups: Sequence[Lookup], is_exposure: bool
    ) -> None:
        """`lookups` are those of its effects that know all the levels of a part."""
        self.column, self.name, self.had_missing = (
            given.column,
            given.column.name,
            given.had_missing,
        )
        self.is_exposure = is_exposure
        logged = (axis.link.floor for axis in axes if axis.floor == -math.inf)
        self.floor = max(logged, default=-math.inf)
        """What its numbers must be above, for their logarithm."""
        self.levels = next((one for one in lookups if one.part.view == "level"), None)
        self._lookups = [self.levels] if self.levels else [*filter(_lacks_some, lookups)]
        self.number = Part(column=self.name, view="number") if given.extent else None
        # An exposure of any size multiplies the rate, so none is out of range.
        low, high = given.extent if given.extent and not is_exposure else (-math.inf, math.inf)
        self.low, self.high = low - _FAR * (high - low), high + _FAR * (high - low)
        self.low = max([self.low, *(axis.floor for axis in axes)])
        self._extent = low, high
        self._is_percent = (
            given.column.percent and given.column.type == "number" and high < math.inf
        )
        self.known_levels: Collection[str] = self.levels.slots.by_key if self.levels else ()
        self._read = value_reader(column := given.column)
        self._is_bare = column.type == "number" and not (column.gap_words or column.stored_as)
        least = max(math.nextafter(self.low, -math.inf), self.floor, -1e300)
        if self._is_percent:
            least = max(least, self.high / 100, 0.0)
        self.usual = (least, min(self.high, 1e300)) if self._is_bare else (0.0, 0.0)
        """A number between these is what `read` would make of it, and earns no warning."""
        self.texts = Memo(self.read)
        """`read`, for texts, which recur. Not for others: Python takes true, 1 and 1.0 for one."""

    def read(self, raw: object) -> tuple[Value, str | None]:
        """The typed value and the code of its warning. Raises ValueError for a wrong one."""
        value: Any = self._read(raw)
        if value is None:
            if self.is_exposure:
                raise ValueError("it is the exposure, which cannot be empty. Send 1 for a rate")
            return None, None if self.had_missing else "missing_value"
        if self.number:
            number = value if type(value) is float else as_number(value)
            if number <= self.floor:
                reason = (
                    "it is the exposure" if self.is_exposure else "the model takes its logarithm"
                )
                raise ValueError(f"{reason}, so it must be above {self.floor:g}")
            if self._is_percent and self._may_be_fraction(number) and _has_no_sign(raw):
                return value, "ambiguous_percent"
            if not self.low <= number <= self.high:
                return value, "out_of_range"
        return value, "unseen_level" if self._lookups and self._unseen_in(value) else None

    def _may_be_fraction(self, x: Any) -> Any:
        """Whether a hundred times it would fit, as where a program wrote 20% as 0.2."""
        low, high = self._extent
        is_odd = (abs(x) < 1) | (x < low) | (x > high)
        return is_odd & (x != 0) & (self.low / 100 <= x) & (x <= self.high / 100)

    def _unseen_in(self, value: Value) -> Part | None:
        for lookup in self._lookups:
            if lookup.slots.lacks(lookup.part.of_value(value)):
                return lookup.part
        return None

    def read_cells(self, cells: list[Any]) -> Typed:
        """Of records. Raises ValueError, TypeError or OverflowError if any is wrong or an array."""
        if self.column.type != "number":
            distinct, codes = _factorised(cells)
            return Coded([*map(self._read, distinct)], codes)
        is_bare = self._is_bare and {*map(type, cells)} <= {float, int}
        if is_bare and np.isfinite(numbers := np.fromiter(cells, float, len(cells))).all():
            return numbers
        return np.array([*map(self._read, cells)], float)

    def read_series(self, raw: pl.Series) -> tuple[Typed, Bools]:
        """The typed cells and the unreadable ones. A category's spellings are read once each."""
        if self.column.type != "category" or raw.dtype != pl.String:
            typed, unreadable = read_series(self.column, raw)
            return typed, unreadable.to_numpy()
        spellings, places = factorise(raw)
        typed, unreadable = read_series(self.column, spellings)
        return Coded(typed.to_list(), places), unreadable.to_numpy()[places]

    def oddities(self, raw: Raw, typed: Typed, cells: Cells) -> Iterator[tuple[str, Bools]]:
        """`read` for a column: the rows that earn each warning, or that are "invalid"."""
        if self.number and not self._lookups and self._are_usual(cells.parts[self.number]):
            return
        warned: Bools | np.bool_ = np.False_
        if not self.had_missing:
            yield "invalid" if self.is_exposure else "missing_value", missing_in(typed)
        if self.number:
            numbers = cells.parts[self.number]
            if self.floor > -math.inf:
                yield "invalid", numbers <= self.floor
            far = (numbers < self.low) | (numbers > self.high)
            if self._is_percent:
                warned = _without_signs(raw, self._may_be_fraction(numbers))
                yield "ambiguous_percent", warned
            yield "out_of_range", far & ~warned
            warned = warned | far
        unseen: Bools | np.bool_ = np.False_
        for lookup in self._lookups:
            codes, labels = cells.parts[lookup.part]
            is_new = [label != MISSING and lookup.slots.lacks(label) for label in labels]
            if any(is_new):
                unseen = unseen | np.array(is_new)[codes]
        if unseen.any():
            yield "unseen_level", np.asarray(unseen & ~warned)

    def _are_usual(self, numbers: Floats) -> bool:
        """False if any is missing."""
        low, high = self.usual
        return bool(len(numbers) and low < numbers.min() and numbers.max() < high)

    def warning(self, code: str, value: Value) -> RowWarning:
        if code == "missing_value":
            message = f"'{self.name}' is empty, which it never was in training."
        elif code == "unseen_level" and (part := self._unseen_in(value)):
            message = f"'{part.name}' was never '{part.of_value(value)[:80]}' in training."
        elif code == "ambiguous_percent" and isinstance(value, float):
            small, large = f"{value:.12g}%", f"{100 * value:.12g}%"
            message = (
                f"'{self.name}' is {value:.12g}, which was taken as {small} but may mean {large}. "
                f'Send "{small}" or "{large}".'
            )
        else:
            message = f"'{self.name}' is {as_text(value)}, far outside its range in training."
        return {"code": code, "column": self.name, "message": message}


class Warner(Protocol):
    name: str
    """Of the column that is warned of."""

    def warning(self, code: str, value: Value, /) -> RowWarning: ...


class Oddity(NamedTuple):
    """The rows that earn one warning in one column."""

    code: str
    field: Warner
    rows: Ints
    typed: Typed

    def warnings(self, start: int, stop: int) -> Iterator[tuple[int, RowWarning]]:
        """Those of a stretch of rows."""
        rows = self.rows[slice(*self.rows.searchsorted([start, stop]).tolist())]
        for row, value in zip(rows.tolist(), values_in(self.typed, rows), strict=True):
            yield row, self.field.warning(self.code, value)


def _lacks_some(lookup: Lookup) -> bool:
    return len(lookup.slots.by_key.keys() - {MISSING}) < CALENDAR_LEVELS.get(lookup.part.view, 0)


def _has_no_sign(raw: object) -> bool:
    return not (isinstance(raw, str) and has_percent_sign(raw))


def _without_signs(raw: Raw, among: Bools) -> Bools:
    if isinstance(raw, list) or not raw.dtype.is_numeric():
        rows = np.flatnonzero(among)
        cells = map(raw.__getitem__, rows.tolist()) if isinstance(raw, list) else raw.gather(rows)
        among[rows] = [*map(_has_no_sign, cells)]
    return among


def _factorised(cells: list[Any]) -> tuple[list[Any], Ints]:
    places = defaultdict[Any, int](count().__next__)
    codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    may_confuse = not {*map(type, places)} <= {str, NoneType}  # Python takes true for 1.
    if may_confuse and len({*map(type, cells)} - {str, NoneType}) > 1:
        return cells, np.arange(len(cells))
    return [*places], codes
