"""A predictor compiled into a sum of effects: the one place where scores are computed.

Every effect has a method for one row, in plain Python, and one for a column of rows, in NumPy.
A score is a float, or an array with an entry for each output.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from core.base import Floats
from core.scoring.predictor import Bayes, Linear, Predictor
from core.terms.numeric import Numeric
from core.terms.parts import Cells, Values
from core.terms.plan import Encoder, Plan, columns_of
from core.terms.term import Entries

Score: TypeAlias = Any


def _scores(rows: Floats) -> list[Score]:
    return rows[:, 0].tolist() if rows.shape[1] == 1 else list(rows)


class Weighted:
    """Σ amount · weight, over an encoder's slots."""

    def __init__(self, encoder: Encoder, weights: Floats, average: Floats) -> None:
        self.encoder, self.weights = encoder, weights
        self.average: Score = _scores(average[None])[0]
        self.by_slot = _scores(weights)

    def row(self, values: Values) -> Score:
        score = self.average * 0.0
        for slot, amount in self.encoder.row(values):
            score = score + self.by_slot[slot] * amount
        return score

    def frame(self, cells: Cells) -> Floats:
        encoded = self.encoder.encode(cells)
        if not isinstance(encoded, Entries):
            first, *rest = map(np.multiply.outer, encoded, self.weights)
            return np.asarray(sum(rest, first))
        scores = self.weights.take(encoded.slots, axis=0)
        if encoded.rows is not None:
            return np.column_stack([np.bincount(encoded.rows, one, cells.rows) for one in scores.T])
        return scores if encoded.amounts is None else scores * encoded.amounts[:, None]


class Gaussian:
    """The log density of a number, in each class. A gap is no evidence."""

    def __init__(self, encoder: Numeric, mean: Floats, variance: Floats) -> None:
        self.encoder, self.mean, self.variance = encoder, mean, variance
        self.average: Score = np.zeros_like(mean)
        self.peak = -np.log(2 * np.pi * variance) / 2

    def row(self, values: Values) -> Score:
        if self.encoder.part.of_row(values) is None:
            return self.average
        return self._density(self.encoder.row(values)[0][1])

    def frame(self, cells: Cells) -> Floats:
        densities = self._density(self.encoder.encode(cells)[0][:, None])
        densities[np.isnan(cells.parts[self.encoder.part])] = 0
        return densities

    def _density(self, x: float | Floats) -> Floats:
        return self.peak - (x - self.mean) ** 2 / (2 * self.variance)


Effect: TypeAlias = Weighted | Gaussian


@dataclass(frozen=True)
class Formula:
    constant: Score
    effects: dict[tuple[str, ...], list[Effect]]
    """By the columns that they read: one, or the two of an interaction."""

    @classmethod
    def of(cls, predictor: Predictor) -> Self:
        plan, given = predictor.plan, predictor.parameters
        if isinstance(given, Linear):
            return cls.linear(plan, given.coefficients, given.means, given.smearing)
        return cls._grouped(given.log_priors, _likelihoods(plan, given))

    @classmethod
    def linear(cls, plan: Plan, coefficients: Floats, means: Floats, shift: float = 0.0) -> Self:
        slopes = coefficients[1:]
        effects = (
            Weighted(encoder, encoder.slot_weights(slopes[span]), means[span] @ slopes[span])
            for encoder, span in plan.spans()
        )
        return cls._grouped(_scores(coefficients[:1] + shift)[0], effects)

    @classmethod
    def _grouped(cls, constant: Score, effects: Iterator[Effect]) -> Self:
        groups: dict[tuple[str, ...], list[Effect]] = {}
        for effect in effects:
            groups.setdefault(tuple(columns_of(effect.encoder)), []).append(effect)
        # Straight lines go first, as the scorer's shortcut adds them, so both round alike.
        return cls(constant, dict(sorted(groups.items(), key=lambda item: not line_of(item[1]))))

    def row(self, values: Values) -> Score:
        score = self.constant
        for effects in self.effects.values():
            score = score + total(effects, values)
        return score

    def frame(self, cells: Cells) -> Floats:
        """(rows, outputs)"""
        scores = np.tile(self.constant, (cells.rows, 1))
        for effects in self.effects.values():
            first, *rest = (effect.frame(cells) for effect in effects)
            scores += sum(rest, first)
        return scores

    @property
    def baseline(self) -> Score:
        """The score of the average training row, or the log priors."""
        return sum((e.average for group in self.effects.values() for e in group), self.constant)

    def contributions(self, values: Values) -> dict[str, Score]:
        """What each column adds to the baseline. Two columns share their interaction evenly."""
        shares: dict[str, Score] = {}
        for columns, effects in self.effects.items():
            added = sum(effect.row(values) - effect.average for effect in effects)
            for column in columns:
                shares[column] = shares.get(column, 0.0) + added / len(columns)
        return shares


def total(effects: list[Effect], values: Values) -> Score:
    score = effects[0].row(values)
    for effect in effects[1:]:
        score = score + effect.row(values)
    return score


def line_of(effects: list[Effect]) -> tuple[Score, float] | None:
    """(slope, origin), if a column's effects come to slope · (x − origin) wherever x is known."""
    first, *others = effects
    encoder = first.encoder
    if not (isinstance(first, Weighted) and isinstance(encoder, Numeric)):
        return None
    is_straight = (
        len(first.by_slot) == 1 and encoder.part.view == "number" and not encoder.transform
    )
    only_gaps = all(other.encoder.parts[0].view == "gap" for other in others)
    return (first.by_slot[0], encoder.origin) if is_straight and only_gaps else None


def _likelihoods(plan: Plan, given: Bayes) -> Iterator[Effect]:
    dense, nothing = plan.dense_width, np.zeros(len(given.log_priors))
    for encoder, span in plan.spans():
        if isinstance(encoder, Numeric):
            yield Gaussian(encoder, given.means[span.start], given.variances[span.start])
        else:
            logs = given.log_probabilities[span.start - dense : span.stop - dense]
            # The slots past the terms weigh nothing, so an unseen level skips its column.
            yield Weighted(encoder, np.vstack([logs, nothing, nothing]), nothing)


def predictions(predictor: Predictor, scores: Floats) -> Floats:
    """Numbers in the target's own units, or (rows, classes) probabilities."""
    target = predictor.target
    if not target.classes:
        inverse = np.exp if target.transform == "log" else np.expm1
        return inverse(scores[:, 0]) if target.transform else scores[:, 0]
    if scores.shape[1] == 1:
        return np.asarray(1 / (1 + np.exp(np.minimum(scores * [1, -1], 700))))
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def chosen_classes(probabilities: Floats, threshold: float) -> np.ndarray:
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] >= threshold).astype(np.intp)
    return np.asarray(probabilities.argmax(axis=1))
