"""What a fitted term adds to the score: a closed set, which scoring and the exports read.

Each effect is evaluated for one row, in plain Python, and for a column of rows, in NumPy. For a
row, a score is a float or an array with an entry for each output; for a column, (rows, outputs).
"""

import operator
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from core.base import Floats, Memo
from core.terms.axes import Axis, Side
from core.terms.parts import PAIR, Cells, Part, Slots, Values
from core.terms.pieces import Pieces

Score: TypeAlias = Any


def as_scores(table: Floats) -> list[Score]:
    return table[:, 0].tolist() if table.shape[1] == 1 else list(table)


class Curve:
    """Straight between its points, and beyond them. `slopes` has one row more than `values`."""

    def __init__(self, axis: Axis, points: Floats, values: Floats, slopes: Floats) -> None:
        self.axis, self.points, self.values, self.slopes = axis, points, values, slopes
        self.parts, self._points = (axis.part,), points.tolist()
        self._search = Pieces(points)
        starts = [0, *range(len(points))]  # The point that each piece is measured from.
        self._table = points[starts], values[starts], slopes
        self._pieces = [
            *zip(points[starts].tolist(), *map(as_scores, self._table[1:]), strict=True)
        ]

    def row(self, values: Values) -> Score:
        axis = self.axis
        x: Any = values[axis.name]
        if type(x) is not float or axis.transform:
            x = axis.of_value(x)
        start, value, slope = self._pieces[bisect(self._points, x)]
        return value + slope * (x - start)

    def column(self, cells: Cells) -> Floats:
        x = self.axis.column(cells)
        pieces = self._search.of(x)
        start, value, slope = (each.take(pieces, axis=0) for each in self._table)
        return np.asarray(value + slope * (x - start)[:, None])


class Polynomial:
    """Σ coefficients[p] · (x − origin)ᵖ. A missing x scores `missing`, if that is given."""

    def __init__(
        self, axis: Axis, origin: Score, coefficients: Floats, missing: Floats | None = None
    ) -> None:
        self.axis, self.origin, self.coefficients, self.missing = (
            axis,
            origin,
            coefficients,
            missing,
        )
        self.parts = (axis.part,)
        self._highest, *self._lower = as_scores(coefficients[::-1])

    def row(self, values: Values) -> Score:
        axis = self.axis
        x: Any = values[axis.name]
        if type(x) is not float or axis.transform:
            if x is None and self.missing is not None:
                return as_scores(self.missing[None])[0]
            x = axis.of_value(x)
        step, score = x - self.origin, self._highest
        for coefficient in self._lower:  # Horner's rule.
            score = step * score + coefficient
        return score

    def column(self, cells: Cells) -> Floats:
        step = self.axis.column(cells)[:, None] - self.origin
        scores: Floats = step * self._highest
        for coefficient in self._lower[:-1]:
            scores = step * (scores + coefficient)
        scores += self._lower[-1]
        if self.missing is not None:
            scores[np.isnan(cells.parts[self.axis.part])] = self.missing
        return scores


class Lookup:
    """A row of `table` for each level's slot. The last is for any level that has no slot."""

    def __init__(
        self,
        part: Part,
        slots: Slots,
        table: Floats,
        is_exhaustive: bool = False,
        margins: Sequence["Lookup"] = (),
    ) -> None:
        self.part, self.slots, self.table = part, slots, table
        self.is_exhaustive = is_exhaustive
        """Whether these are all the levels that training saw, so that any other is news."""
        self.margins = margins
        """For a pair of levels that has no slot: what each of the two adds."""
        self.parts, self._key = (part,), operator.itemgetter(*part.columns)
        of_label = Memo(lambda label: as_scores(self._of_labels([label]))[0])
        self._of_value = Memo(lambda value: of_label[part.of_value(value)])

    def row(self, values: Values) -> Score:
        return self._of_value[self._key(values)]

    def column(self, cells: Cells) -> Floats:
        keys = cells.parts[self.part]
        if self.margins:
            return np.asarray(self._of_labels(keys.labels)[keys.codes])
        return self.table.take(self.slots.of_column(keys), axis=0)

    def _of_labels(self, labels: Sequence[str]) -> Floats:
        slots = [*map(self.slots.of, labels)]
        scores: Floats = self.table[slots]
        for side, margin in enumerate(self.margins):
            new = [place for place, slot in enumerate(slots) if slot == self.slots.unseen]
            scores[new] += margin._of_labels([labels[place].split(PAIR, 1)[side] for place in new])
        return scores


class Bag:
    """A row of `table` for each time that a known word or item occurs."""

    def __init__(self, part: Part, slots: dict[str, int], table: Floats) -> None:
        self.part, self.slots, self.table, self.parts = part, slots, table, (part,)
        [self._nothing] = as_scores(np.zeros((1, table.shape[1])))

    @cached_property
    def _scores(self) -> list[Score]:
        return as_scores(self.table)

    def row(self, values: Values) -> Score:
        slots, scores, tokens = (
            self.slots,
            self._scores,
            self.part.of_value(values[self.part.column]),
        )
        return sum((scores[slots[token]] for token in tokens if token in slots), self._nothing)

    def column(self, cells: Cells) -> Floats:
        slots, rows = cells.parts[self.part].known(self.slots)
        slots, rows = slots.astype(np.intp), rows.astype(np.intp)  # Once, and not for each output.
        return np.column_stack([np.bincount(rows, one[slots], cells.rows) for one in self.table.T])


class Anchored(NamedTuple):
    """Some levels were seen at one number only. Their lines turn about that point."""

    offsets: Lookup
    anchors: Floats
    """That number for each slot, or NaN."""


class Surface:
    """Of two columns: one's effect, times a factor that the other gives."""

    def __init__(
        self, effect: Polynomial | Lookup, factor: Polynomial, anchored: Anchored | None = None
    ) -> None:
        self.anchored = anchored
        self.effect, self.factor, self.parts = effect, factor, (*factor.parts, *effect.parts)

    def row(self, values: Values) -> Score:
        score = self.effect.row(values) * self.factor.row(values)
        return score + self.anchored.offsets.row(values) if self.anchored else score

    def column(self, cells: Cells) -> Floats:
        scores = self.effect.column(cells) * self.factor.column(cells)
        return scores + self.anchored.offsets.column(cells) if self.anchored else scores


class Grid:
    """Of two parts: a table of (left places, right places, outputs), read bilinearly."""

    def __init__(self, left: Side, right: Side, table: Floats) -> None:
        self.left, self.right, self.table = left, right, table
        self.parts, self._stride = (left.part, right.part), right.size + 1
        # A spare row and column give every place a next one, whose share is then 0.
        self._flat = np.pad(table, [(0, 1), (0, 1), (0, 0)]).reshape(-1, table.shape[2])

    @cached_property
    def _scores(self) -> list[Score]:
        return as_scores(self._flat)

    def row(self, values: Values) -> Score:
        (i, down), (j, across) = self.left.row(values), self.right.row(values)
        scores, near = self._scores, i * self._stride + j
        far = near + self._stride
        return _between(scores[near], scores[near + 1], scores[far], scores[far + 1], down, across)

    def column(self, cells: Cells) -> Floats:
        return self.at(self.left.column(cells), self.right.column(cells))

    def at(self, left: Floats, right: Floats) -> Floats:
        """Of places."""
        i, j = left.astype(np.intp), right.astype(np.intp)
        near, steps = i * self._stride + j, (0, 1, self._stride, self._stride + 1)
        a, b, c, d = (self._flat[step:].take(near, axis=0) for step in steps)
        return np.asarray(_between(a, b, c, d, (left - i)[:, None], (right - j)[:, None]))


def _between(a: Score, b: Score, c: Score, d: Score, down: Score, across: Score) -> Score:
    near, far = a + across * (b - a), c + across * (d - c)
    return near + down * (far - near)


Effect: TypeAlias = Curve | Polynomial | Lookup | Bag | Surface | Grid


def simple_effects(effects: Iterable[Effect]) -> Iterator[Curve | Polynomial | Lookup | Bag]:
    """With each surface taken apart. A grid reads only parts that have effects of their own."""
    for effect in effects:
        if isinstance(effect, Surface):
            yield from (effect.effect, effect.factor)
        elif not isinstance(effect, Grid):
            yield effect
