"""One input of a model: how its cells are read, and which of them are wrong or odd."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count
from types import NoneType
from typing import Any, NamedTuple, TypedDict

import numpy as np
import polars as pl

from core.base import Bools, Ints, Memo
from core.tables.columns import Value
from core.tables.values import as_text, read_series, value_reader
from core.terms.effects import Lookup
from core.terms.parts import MISSING, Cells, Part, key_of
from core.terms.plan import Input
from core.terms.typed import Coded, Typed, as_number, factorise, missing_in, values_in

_FAR = 0.5  # A number is out of range this many training ranges beyond either end.


class RowWarning(TypedDict):
    code: str
    column: str
    message: str


class Field:
    def __init__(
        self, given: Input, floor: float, levels: Lookup | None, is_exposure: bool
    ) -> None:
        """`floor` is what its numbers must be above, for their logarithm."""
        self.column, self.name, self.had_missing = (
            given.column,
            given.column.name,
            given.had_missing,
        )
        self.floor, self.levels, self.is_exposure = floor, levels, is_exposure
        self.number = Part(column=self.name, view="number") if given.extent else None
        # An exposure of any size multiplies the rate, so none is out of range.
        low, high = given.extent if given.extent and not is_exposure else (-math.inf, math.inf)
        self.low, self.high = low - _FAR * (high - low), high + _FAR * (high - low)
        self.known_levels: Collection[str] = levels.slots.by_key if levels else ()
        self._read = value_reader(column := given.column)
        self._is_bare = column.type == "number" and not (column.gap_words or column.stored_as)
        self.usual = (
            (max(self.low, floor, -1e300), min(self.high, 1e300)) if self._is_bare else (0.0, 0.0)
        )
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
            return value, None if self.low <= number <= self.high else "out_of_range"
        if self.levels and key_of(as_text(value)) not in self.known_levels:
            return value, "unseen_level"
        return value, None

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

    def oddities(self, typed: Typed, cells: Cells) -> Iterator[tuple[str, Bools]]:
        """`read` for a column: the rows that earn each warning, or that are "invalid"."""
        if not self.had_missing:
            yield "invalid" if self.is_exposure else "missing_value", missing_in(typed)
        if self.number:
            numbers = cells.parts[self.number]
            if self.floor > -math.inf:
                yield "invalid", numbers <= self.floor
            yield "out_of_range", (numbers < self.low) | (numbers > self.high)
        elif self.levels:
            (codes, labels), known = cells.parts[self.levels.part], self.known_levels
            is_new = [label != MISSING and key_of(label) not in known for label in labels]
            if any(is_new):
                yield "unseen_level", np.array(is_new)[codes]

    def warning(self, code: str, value: Value) -> RowWarning:
        if code == "missing_value":
            message = f"'{self.name}' is empty, which it never was in training."
        elif code == "unseen_level":
            message = f"'{self.name}' was never '{as_text(value)[:80]}' in training."
        else:
            message = f"'{self.name}' is {as_text(value)}, far outside its range in training."
        return {"code": code, "column": self.name, "message": message}


class Oddity(NamedTuple):
    """The rows that earn one warning in one column."""

    code: str
    field: Field
    rows: Ints
    typed: Typed

    def warnings(self, start: int, stop: int) -> Iterator[tuple[int, RowWarning]]:
        """Those of a stretch of rows."""
        rows = self.rows[slice(*self.rows.searchsorted([start, stop]).tolist())]
        for row, value in zip(rows.tolist(), values_in(self.typed, rows), strict=True):
            yield row, self.field.warning(self.code, value)


def _factorised(cells: list[Any]) -> tuple[list[Any], Ints]:
    places = defaultdict[Any, int](count().__next__)
    codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
    may_confuse = not {*map(type, places)} <= {str, NoneType}  # Python takes true for 1.
    if may_confuse and len({*map(type, cells)} - {str, NoneType}) > 1:
        return cells, np.arange(len(cells))
    return [*places], codes
