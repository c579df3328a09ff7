"""A model as a constant and a sum of effects: the one place where scores are computed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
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
        for effect in self.effects:
            score = score + effect.row(values)
        return score

    def column(self, cells: Cells) -> Floats:
        scores = np.tile(self.constant, (cells.rows, 1))
        for effect in self.effects:
            scores += effect.column(cells)
        return scores

    @property
    def baseline(self) -> Score:
        """The score of the average training row, or the log priors."""
        return sum(self.effects.values(), self.constant)

    def credit(self, added: Iterable[Score], to: Mapping[str, Floats]) -> None:
        """Adds each effect's score to its column's. Two columns share their interaction evenly."""
        for columns, score in zip(self._columns, added, strict=True):
            for column in columns:
                if (total := to.get(column)) is not None:
                    total += score / len(columns)

    @cached_property
    def _columns(self) -> list[list[str]]:
        return [[name for part in one.parts for name in part.columns] for one in self.effects]
