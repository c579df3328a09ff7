"""What every family provides. Scores have the shape (rows, outputs), and y one entry a row."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from core.base import Bools, Floats, FrozenModel
from core.families.links import ARRAYS, Link


class Family(FrozenModel):
    link: ClassVar[Link]
    is_quadratic: ClassVar[bool] = False
    """Then least squares fits it, from moments alone."""
    has_dispersion: ClassVar[bool] = False
    """Whether the variance has a factor that is estimated from the errors."""
    has_one_shape: ClassVar[bool] = False
    """Whether Pearson's residuals are distributed alike at every mean."""
    lipschitz: ClassVar[float] = math.inf
    """A bound on the loss's curvature, which gradient descent needs."""
    domain: ClassVar[str] = "a number"

    @property
    def outputs(self) -> int:
        return 1

    def outside(self, y: Floats) -> Bools:
        """The rows whose target is not in the `domain`."""
        return np.zeros(len(y), dtype=bool)

    @abstractmethod
    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each row's loss, which is half its deviance, and the gradient by its scores."""

    @abstractmethod
    def curvature(self, scores: Floats, y: Floats | None = None) -> Floats:
        """The second derivative by each score. Without y, its expectation: Fisher's information."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats:
        """Up to the dispersion."""

    def second_derivatives(self, scores: Floats, y: Floats) -> Floats:
        """As `hessian_times` takes them."""
        return self.curvature(scores, y)

    def hessian_times(self, seconds: Floats, direction: Floats) -> Floats:
        return seconds * direction

    def pearson(self, y: Floats, mean: Floats) -> Floats:
        """Pearson's residuals."""
        return np.asarray((y - mean) / np.sqrt(np.maximum(self.variance(mean), 1e-300)))

    def log_density(self, scores: Floats, y: Floats, dispersion: float) -> Floats:
        return -self.measure(scores, y)[0]

    def null_sums(self, y: Floats, weight: Floats, offset: Floats | None) -> Floats:
        """Sums whose ratio to the last of them is the best mean that uses no term."""
        return np.array([weight @ y, weight.sum()])

    def start(self, mean: Floats) -> Floats:
        return np.asarray(self.link.apply(mean, ARRAYS))

    def typical_curvature(self, null_sums: Floats) -> float:
        """The loss's size, from sums whose weights add up to 1. Tolerances are shares of it."""
        return 1.0

    def margins(self, scores: Floats, y: Floats) -> Floats:
        """By row: where none is below 0 and some are above, the loss falls along scores forever."""
        return np.zeros_like(scores)
