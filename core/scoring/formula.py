"""A model as a constant and a sum of effects: the one place where scores are computed."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from core.base import Floats
from core.terms.effects import Effect, Score, as_scores
from core.terms.parts import Cells, Values
from core.terms.plan import Plan


@dataclass(frozen=True)
class Formula:
    constant: Score
    effects: dict[Effect, Score]
    """Each with its average over the training rows, from which explanations are measured."""

    @classmethod
    def linear(cls, plan: Plan, coefficients: Floats, means: Floats) -> Self:
        slopes = coefficients[1:]
        effects = {
            term.effect(slopes[span]): as_scores(means[None, span] @ slopes[span])[0]
            for term, span in plan.spans()
        }
        return cls(as_scores(coefficients[:1])[0], effects)

    def row(self, values: Values) -> Score:
        score = self.constant
        for row in self._rows:
            score = score + row(values)
        return score

    def row_in_parts(self, values: Values) -> tuple[Score, list[Score]]:
        """The score, and what each effect adds to it."""
        added = [row(values) for row in self._rows]
        return reduce(operator.add, added, self.constant), added

    def column(self, cells: Cells) -> Floats:
        scores = np.tile(self.constant, (cells.rows, 1))
        for effect in self.effects:
            scores += effect.column(cells)
        return scores

    @property
    def baseline(self) -> Score:
        """The score of the average training row, or the log priors."""
        return sum(self.effects.values(), self.constant)

    def credit(self, added: Iterable[Score], to: dict[str, Score]) -> None:
        """Adds each effect's score to its column's. Two columns share their interaction evenly."""
        for columns, score in zip(self._columns, added, strict=True):
            share = score / len(columns) if len(columns) > 1 else score
            for column in columns:
                if column in to:
                    to[column] += share

    @cached_property
    def _rows(self) -> list[Callable[[Values], Score]]:
        return [effect.row for effect in self.effects]

    @cached_property
    def _columns(self) -> list[list[str]]:
        return [[name for part in one.parts for name in part.columns] for one in self.effects]
