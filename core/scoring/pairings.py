"""Two columns that interact: each value may be known, and the two together new."""

import math
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from core.base import Memo
from core.scoring.fields import Field, Oddity, RowWarning
from core.scoring.formula import Formula
from core.tables.columns import Value
from core.terms.effects import Anchored, Lookup, Surface
from core.terms.parts import PAIR, Cells, Values
from core.terms.typed import Coded

_CODE = "unseen_level"


class _TwoLevels:
    def __init__(self, pairs: Lookup, sides: Sequence[Lookup]) -> None:
        self.name, self._pairs, self._sides = pairs.part.column, pairs, sides
        self._key = itemgetter(*pairs.part.columns)
        self._are_new = Memo(lambda both: self._is_new(pairs.part.of_value(both)))

    def warning_of(self, values: Values) -> RowWarning | None:
        if self._are_new[both := self._key(values)]:
            return self.warning(_CODE, self._pairs.part.of_value(both))
        return None

    def oddities(self, cells: Cells) -> Iterator[Oddity]:
        codes, labels = cells.parts[self._pairs.part]
        if len(rows := np.flatnonzero(np.array([*map(self._is_new, labels)], bool)[codes])):
            yield Oddity(_CODE, self, rows, Coded(labels, codes))

    def warning(self, code: str, pair: Value) -> RowWarning:
        first, second = map(_shown, str(pair).split(PAIR, 1))
        left, right = self._pairs.part.columns
        message = f"'{left}' was never {first} while '{right}' was {second} in training."
        return {"code": code, "column": left, "message": message}

    def _is_new(self, pair: str) -> bool:
        """A level that is new by itself has a warning of its own."""
        halves = zip(self._sides, pair.split(PAIR, 1), strict=True)
        return self._pairs.slots.lacks(pair) and not any(s.slots.lacks(half) for s, half in halves)


class _LevelAndNumber:
    """A level that training saw at one value of the number only, and so without a slope."""

    def __init__(self, surface: Surface, anchored: Anchored) -> None:
        self._axis, self._anchors = surface.factor.axis, anchored.anchors
        self._part, self._slots = anchored.offsets.part, anchored.offsets.slots
        self.name = self._part.column
        self._anchor_of = Memo(
            lambda value: float(self._anchors[self._slots.of(self._part.of_value(value))])
        )

    def warning_of(self, values: Values) -> RowWarning | None:
        anchor = self._anchor_of[level := values[self.name]]
        if math.isnan(anchor) or not _differ(self._axis.of_value(values[self._axis.name]), anchor):
            return None
        return self.warning(_CODE, self._part.of_value(level))

    def oddities(self, cells: Cells) -> Iterator[Oddity]:
        keys = cells.parts[self._part]
        anchors = self._anchors[self._slots.of_column(keys)]
        with np.errstate(all="ignore"):  # A number with no logarithm is refused by its field.
            rows = np.flatnonzero(_differ(self._axis.column(cells), anchors))
        if len(rows):
            yield Oddity(_CODE, self, rows, Coded(keys.labels, keys.codes))

    def warning(self, code: str, level: Value) -> RowWarning:
        message = (
            f"In training, '{self.name}' was {_shown(str(level))} at only one value of "
            f"'{self._axis.name}', which was not this one."
        )
        return {"code": code, "column": self.name, "message": message}


Pairing: TypeAlias = _TwoLevels | _LevelAndNumber


def pairings_of(formula: Formula, fields: Mapping[str, Field]) -> Iterator[Pairing]:
    """Those of which training lacked some combination."""
    for effect in formula.effects:
        if isinstance(effect, Surface) and effect.anchored:
            yield _LevelAndNumber(effect, effect.anchored)
        elif isinstance(effect, Lookup) and effect.is_exhaustive and effect.part.paired_with:
            sides = [side for name in effect.part.columns if (side := fields[name].levels)]
            if len(effect.slots.by_key) < math.prod(len(side.slots.by_key) for side in sides):
                yield _TwoLevels(effect, sides)


def _differ(x: Any, anchors: Any) -> Any:
    """By more than rounding. False where there is no anchor."""
    return abs(x - anchors) > 1e-14 * abs(anchors)


def _shown(level: str) -> str:
    return f"'{level[:80]}'" if level else "empty"
