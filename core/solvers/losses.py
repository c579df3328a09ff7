"""The loss of each row, with its derivatives by the row's scores, of shape (rows, outputs)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import softmax

from core.base import Floats


class Loss(Protocol):
    @property
    def outputs(self) -> int: ...

    @property
    def is_quadratic(self) -> bool: ...

    @property
    def steepest(self) -> float:
        """The most that the loss can curve in any direction."""

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The losses, and their slopes."""

    def curvature(self, scores: Floats) -> Floats:
        """The second derivative by each score."""

    def bend(self, scores: Floats, direction: Floats) -> Floats:
        """How the slopes change as the scores move in a direction."""


class Squared:
    """(h − y)² / 2"""

    outputs = 1
    is_quadratic = True
    steepest = 1.0

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        errors = scores - y[:, None]
        return errors[:, 0] ** 2 / 2, errors

    def curvature(self, scores: Floats) -> Floats:
        return np.ones_like(scores)

    def bend(self, scores: Floats, direction: Floats) -> Floats:
        return direction


class Sigmoid:
    """Cross-entropy of two classes. y is 0 or 1."""

    outputs = 1
    is_quadratic = False
    steepest = 0.25

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        sign = 1 - 2 * y[:, None]
        against = sign * scores  # The log-odds of the wrong class, which keeps tiny losses exact.
        odds = np.exp(-abs(against))
        losses = np.maximum(against, 0) + np.log1p(odds)
        return losses[:, 0], sign * np.maximum(odds, against > 0) / (1 + odds)

    def curvature(self, scores: Floats) -> Floats:
        odds: Floats = np.exp(-abs(scores))
        return odds / (1 + odds) ** 2

    def bend(self, scores: Floats, direction: Floats) -> Floats:
        return self.curvature(scores) * direction


@dataclass(frozen=True)
class Softmax:
    """Cross-entropy of many classes. y is the number of the class."""

    outputs: int
    is_quadratic = False
    steepest = 0.5

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        actual = np.arange(len(y)), y.astype(np.intp)
        scores = scores - scores.max(axis=1, keepdims=True)
        slopes = np.exp(scores)
        totals = slopes.sum(axis=1)
        slopes /= totals[:, None]
        slopes[actual] -= 1
        return np.log(totals) - scores[actual], slopes

    def curvature(self, scores: Floats) -> Floats:
        shares: Floats = softmax(scores, axis=1)
        return shares * (1 - shares)

    def bend(self, scores: Floats, direction: Floats) -> Floats:
        shares: Floats = softmax(scores, axis=1)
        mean: Floats = np.einsum("ik,ik->i", shares, direction)
        return shares * (direction - mean[:, None])


def loss_for(classes: int) -> Loss:
    return Squared() if not classes else Sigmoid() if classes == 2 else Softmax(classes)
