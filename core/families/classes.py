"""Classes, whose loss is the cross-entropy. y is the number of a row's class."""

from typing import Literal

import numpy as np
from pydantic import Field

from core.base import Floats
from core.families.family import Family
from core.families.links import ARRAYS, LOGIT, MULTINOMIAL_LOGIT, sigmoid, softmax


class Categorical(Family):
    domain = "one of the model's classes"

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def start(self, mean: Floats) -> Floats:
        return super().start(mean.clip(1e-12, 1 - 1e-12))  # A fold may lack a class.


class Binomial(Categorical):
    """One score: the second class's log-odds."""

    name: Literal["binomial"] = "binomial"

    link = LOGIT
    lipschitz = 0.25

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        sign = 1 - 2 * y[:, None]
        against = sign * scores  # The log-odds of the wrong class, which keeps tiny losses exact.
        odds = np.exp(-abs(against))
        losses = np.maximum(against, 0) + np.log1p(odds)
        return losses[:, 0], sign * abs((against > 0) - odds / (1 + odds))

    def curvature(self, scores: Floats, y: Floats | None = None) -> Floats:
        return self.variance(sigmoid(-abs(scores), ARRAYS))

    def margins(self, scores: Floats, y: Floats) -> Floats:
        return scores * (2 * y[:, None] - 1)


class Multinomial(Categorical):
    """A score for each class."""

    name: Literal["multinomial"] = "multinomial"
    classes: int = Field(ge=2)

    link = MULTINOMIAL_LOGIT
    lipschitz = 0.5

    @property
    def outputs(self) -> int:
        return self.classes

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        # The softmax in place, with its logarithm taken where nothing can underflow.
        actual, shares = (np.arange(len(y)), y.astype(np.intp)), scores - ARRAYS.max(scores)
        losses = -shares[actual]
        totals = ARRAYS.sum(np.exp(shares, out=shares))
        losses += np.log(totals[:, 0])
        shares /= totals
        shares[actual] -= 1
        return losses, shares

    def curvature(self, scores: Floats, y: Floats | None = None) -> Floats:
        return self.variance(softmax(scores, ARRAYS))

    def second_derivatives(self, scores: Floats, y: Floats) -> Floats:
        """The shares p, since a row's Hessian is diag(p) − ppᵀ."""
        return np.asarray(softmax(scores, ARRAYS))

    def hessian_times(self, seconds: Floats, direction: Floats) -> Floats:
        mean: Floats = np.einsum("ik,ik->i", seconds, direction)
        return seconds * (direction - mean[:, None])

    def null_sums(self, y: Floats, weight: Floats, offset: Floats | None) -> Floats:
        return np.append(np.bincount(y.astype(np.intp), weight, self.classes), weight.sum())

    def margins(self, scores: Floats, y: Floats) -> Floats:
        return np.take_along_axis(scores, y.astype(np.intp)[:, None], axis=1) - scores
