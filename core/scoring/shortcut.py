"""Scores an ordinary record in about a microsecond, by skipping what the formula would repeat.

A plain number in its usual range is one multiplication, and a text that was seen before is one
look-up. Anything unusual is left to the full path, which gives the very same score.
"""

import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any, cast

import numpy as np

from core.base import Floats
from core.scoring.formula import Effect, Formula, Score, line_of, total
from core.scoring.inputs import Field, Inputs

_REMEMBERED, _LONGEST = 2_000, 80
_MANY = 100


class UnusualError(Exception):
    """The record needs the full path."""


class _Memo(dict[object, Score]):
    """A column's effect by its raw value."""

    def __init__(self, field: Field, effects: list[Effect]) -> None:
        self.field, self.effects = field, effects

    def __missing__(self, raw: object) -> Score:
        value, warning = self.field.read(raw)
        if warning:
            raise UnusualError
        score = total(self.effects, {self.field.name: value})
        # Only text and null are safe as keys: Python holds true, 1 and 1.0 to be the same.
        is_safe = raw is None or (type(raw) is str and len(raw) <= _LONGEST)
        if is_safe and len(self) < _REMEMBERED:
            self[raw] = score
        return score


def _numbers_among(cells: Sequence[object]) -> Floats:
    """NaN for any other cell."""
    with suppress(struct.error):
        numbers = np.frombuffer(struct.pack(f"{len(cells)}d", *cells))  # Quicker than NumPy's way.
        may_be_booleans = ((numbers == 0) | (numbers == 1)).any()
        if not (may_be_booleans and bool in map(type, cells)):
            return numbers
    return np.array([cell if type(cell) in (float, int) else np.nan for cell in cells], float)


class Shortcut:
    def __init__(self, formula: Formula, inputs: Inputs) -> None:
        self._constant = formula.constant
        self._applies = all(len(columns) == 1 for columns in formula.effects)
        self._applies &= len(formula.effects) == len(inputs.fields)
        self._lines: list[tuple[str, Score, float, float, float, _Memo]] = []
        self._memos: list[tuple[str, _Memo]] = []
        for (name, *_), effects in formula.effects.items():
            field = inputs.fields[name]
            memo, line = _Memo(field, effects), line_of(effects)
            if line is None:
                self._memos.append((name, memo))
            elif field.column.type == "number" and not field.column.gap_words:
                self._lines.append((name, *line, field.low, field.high, memo))
            else:
                self._lines.append((name, *line, 1.0, -1.0, memo))  # No raw number is taken as is.
        self._names = [name for name, *_ in (*self._lines, *self._memos)]

    def scores(self, records: Sequence[Any]) -> Iterable[Score]:
        """Many records are added up a column at a time, in the same order, so they round alike."""
        is_one_sum = self._applies and isinstance(self._constant, float)
        if len(records) < _MANY or not is_one_sum or len(self._names) < 2:
            return map(self.score, records)
        scores = np.full(len(records), self._constant)
        try:
            columns = self._columns(records)
            for _, slope, origin, low, high, memo in self._lines:
                x = _numbers_among(cells := next(columns))
                effects = slope * (x - origin)
                for row in np.flatnonzero(~((low <= x) & (x <= high))).tolist():
                    effects[row] = memo[cells[row]]
                scores += effects
            for _, memo in self._memos:
                scores += np.fromiter(map(memo.__getitem__, next(columns)), float, len(records))
        except (KeyError, TypeError, ValueError):
            raise UnusualError from None
        return cast(list[float], scores.tolist())

    def score(self, record: Any) -> Score:
        if not self._applies or type(record) is not dict:
            raise UnusualError
        score = self._constant
        try:
            for name, slope, origin, low, high, memo in self._lines:
                x = record[name]
                if (type(x) is float or type(x) is int) and low <= x <= high:
                    score = score + slope * (x - origin)
                else:
                    score = score + memo[x]
            for name, memo in self._memos:
                score = score + memo[record[name]]
        except (KeyError, TypeError, ValueError):
            raise UnusualError from None
        return score

    def _columns(self, records: Sequence[Any]) -> Iterator[list[object]]:
        """Each record is visited once. For two names or more, or an itemgetter gives no tuple."""
        cells: list[object] = []
        for of_record in map(itemgetter(*self._names), records):
            cells += of_record
        return (cells[place :: len(self._names)] for place in range(len(self._names)))
