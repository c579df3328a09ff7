"""How an effect reads a part of a row: as a number, or as a place in a table."""

import math
from bisect import bisect
from typing import Any, TypeAlias

import numpy as np

from core.base import Floats, Memo
from core.families.links import FLOATS, TRANSFORMS, Transform, transformed
from core.tables.columns import Value
from core.terms.parts import Cells, Part, Slots, Values
from core.terms.pieces import Pieces


class Axis:
    """A number as a term sees it: at least `floor`, perhaps logged, and `fill` if missing."""

    def __init__(
        self, part: Part, transform: Transform | None, fill: float, floor: float | None = None
    ) -> None:
        self.part, self.transform, self.fill = part, transform, fill
        self.floor = -math.inf if floor is None else floor
        self.link, self.name = TRANSFORMS[transform], part.column
        self._of_value = Memo(self._of)

    @property
    def typical(self) -> float:
        """The number that a missing value is scored as."""
        return float(self.link.inverse(self.fill, FLOATS))

    def of_value(self, value: Value) -> Any:
        """A float that has no transform stands for itself, and needs no call."""
        if type(value) is not float:
            return self._of_value[value]
        return self.link.apply(value if value > self.floor else self.floor, FLOATS)

    def column(self, cells: Cells) -> Floats:
        x = cells.parts[self.part]
        x = transformed(np.maximum(x, self.floor) if self.floor > -math.inf else x, self.transform)
        missing = np.isnan(x)
        return np.where(missing, self.fill, x) if missing.any() else x

    def _of(self, value: Value) -> float:
        number = self.part.of_value(value)
        return self.fill if number is None else float(self.of_value(float(number)))


class Points:
    """A number's place among two or more rising points. Beyond them, it is the nearer end's."""

    def __init__(self, axis: Axis, points: Floats) -> None:
        self.axis, self.part, self.points, self.size = axis, axis.part, points, len(points)
        self._points, self._places = points.tolist(), np.arange(float(len(points)))
        self._search, self._lengths = Pieces(points), np.diff(points, append=math.inf)
        # Each stretch's point, start and length. The outer two have no end, so no share of them.
        inner = zip(range(self.size), self._points, self._lengths.tolist(), strict=True)
        self._stretches = [(0, self._points[0], math.inf), *inner]

    def row(self, values: Values) -> tuple[int, float]:
        """The point below, and the share of the way to the next."""
        axis = self.axis
        x: Any = values[axis.name]
        if type(x) is not float or axis.transform:
            x = axis.of_value(x)
        below, start, length = self._stretches[bisect(self._points, x)]
        return below, (x - start) / length

    def column(self, cells: Cells) -> Floats:
        """Places, of which 2.5 is halfway from the third point to the fourth."""
        return self.of_numbers(self.axis.column(cells))

    def of_numbers(self, x: Floats) -> Floats:
        x = x.clip(self.points[0], self.points[-1])
        below = self._search.of(x) - 1
        return np.asarray(below + (x - self.points.take(below)) / self._lengths.take(below))

    def shares(self, x: Floats) -> Floats:
        """(numbers, points): how much of each point's value each number takes."""
        return np.maximum(1 - abs(self.of_numbers(x)[:, None] - self._places), 0)


class Codes:
    """A level's place is its slot. The last is for any level that has none."""

    def __init__(self, part: Part, slots: Slots) -> None:
        self.part, self.slots, self.size = part, slots, slots.unseen + 1
        self._of_value = Memo(lambda value: (slots.of(part.of_value(value)), 0.0))

    def row(self, values: Values) -> tuple[int, float]:
        return self._of_value[values[self.part.column]]

    def column(self, cells: Cells) -> Floats:
        return self.slots.of_column(cells.parts[self.part]).astype(float)


Side: TypeAlias = Points | Codes
