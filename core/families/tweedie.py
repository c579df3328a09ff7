"""Counts and amounts: a log link, and a variance of meanᵖ (Jørgensen, 1987).

SciPy is loaded late, to keep the serving process small.
"""

from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from core.base import Bools, Floats
from core.families.family import Family
from core.families.links import ARRAYS, LOG


class PowerVariance(Family):
    """The mean is a rate times the row's exposure, whose logarithm is the offset."""

    link = LOG
    domain = "a number of at least 0"

    @property
    @abstractmethod
    def p(self) -> float: ...

    @abstractmethod
    def _loss(self, y: Floats, log_ratio: Floats, pull: Floats, push: Floats) -> Floats:
        """From log(y / mean), which is given as 0 where y is, and the two `_forces`."""

    def outside(self, y: Floats) -> Bools:
        return y < 0

    @np.errstate(all="ignore")  # A step too far gives a loss that is not finite, and is taken back.
    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        pull, push = self._forces(scores[:, 0], y)
        # Zeros are masked by arithmetic, since a choice for each row costs more than a logarithm.
        log_ratio = (np.log(y + (y == 0)) - scores[:, 0]) * (y > 0)
        return np.maximum(self._loss(y, log_ratio, pull, push), 0), (push - pull)[:, None]

    @np.errstate(all="ignore")
    def curvature(self, scores: Floats, y: Floats | None = None) -> Floats:
        if y is None:
            return self._mean_to(2 - self.p, scores)
        pull, push = self._forces(scores[:, 0], y)
        return ((self.p - 1) * pull + (2 - self.p) * push)[:, None]

    def variance(self, mean: Floats) -> Floats:
        return mean**self.p

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            losses, _ = self.measure(np.log(mean)[:, None], y)
        return np.where(y == mean, 0.0, np.fmin(2 * losses, 1e280))

    def null_sums(self, y: Floats, weight: Floats, offset: Floats | None) -> Floats:
        forces = self._forces(np.zeros(len(y)) if offset is None else offset, y)
        return np.array([weight @ force for force in forces])

    def typical_curvature(self, null_sums: Floats) -> float:
        pull, push = null_sums
        return float(push * (pull / push) ** (2 - self.p))

    def margins(self, scores: Floats, y: Floats) -> Floats:
        """A row of 0 gains from any fall, and any other loses from a move either way."""
        return (2 - self.p) * np.hstack([-scores, scores * (y > 0)[:, None]])

    def _forces(self, score: Floats, y: Floats) -> tuple[Floats, Floats]:
        """y · mean¹⁻ᵖ pulls the score up, and mean²⁻ᵖ pushes it down."""
        pull = y if self.p == 1 else y * self._mean_to(1 - self.p, score * (y > 0))
        return pull, self._mean_to(2 - self.p, score)

    def _mean_to(self, power: float, scores: Floats) -> Floats:
        return self.link.inverse(power * scores, ARRAYS) if power else np.ones_like(scores)


class Poisson(PowerVariance):
    name: Literal["poisson"] = "poisson"

    @property
    def p(self) -> float:
        return 1

    def _loss(self, y: Floats, log_ratio: Floats, pull: Floats, push: Floats) -> Floats:
        return y * log_ratio - y + push

    def log_density(self, scores: Floats, y: Floats, dispersion: float) -> Floats:
        from scipy.special import gammaln

        return np.asarray(y * scores[:, 0] - self._mean_to(1, scores[:, 0]) - gammaln(y + 1))


class Gamma(PowerVariance):
    name: Literal["gamma"] = "gamma"

    has_dispersion = has_one_shape = True
    domain = "a number above 0"

    @property
    def p(self) -> float:
        return 2

    def outside(self, y: Floats) -> Bools:
        return y <= 0

    def _loss(self, y: Floats, log_ratio: Floats, pull: Floats, push: Floats) -> Floats:
        return pull - 1 - log_ratio

    @np.errstate(all="ignore")  # An exact fit has no dispersion.
    def log_density(self, scores: Floats, y: Floats, dispersion: float) -> Floats:
        from scipy.special import gammaln

        shape, (ratio, _) = 1 / dispersion, self._forces(scores[:, 0], y)
        return np.asarray(shape * (np.log(shape * ratio) - ratio) - np.log(y) - gammaln(shape))


class Tweedie(PowerVariance):
    """A Poisson number of Gamma amounts: often exactly 0, and else continuous."""

    name: Literal["tweedie"] = "tweedie"
    power: float = Field(gt=1, lt=2)

    has_dispersion = True

    @property
    def p(self) -> float:
        return self.power

    def _loss(self, y: Floats, log_ratio: Floats, pull: Floats, push: Floats) -> Floats:
        # Through expm1, since the textbook form cancels its digits as p nears 1 or 2.
        low, high = 1 - self.p, 2 - self.p
        lost = np.expm1(high * log_ratio) - (y == 0)
        return np.asarray(pull * np.expm1(low * log_ratio) / low - push * lost / high)

    @np.errstate(all="ignore")
    def log_density(self, scores: Floats, y: Floats, dispersion: float) -> Floats:
        """Dunn and Smyth's series (2005), which is Wright's Bessel function."""
        from scipy.special import log_wright_bessel

        (pull, push), low, high = self._forces(scores[:, 0], y), self.p - 1, 2 - self.p
        shape = high / low
        argument = (y / low / dispersion) ** shape / (high * dispersion)
        series = np.where(y > 0, log_wright_bessel(shape, 0, argument) - np.log(y), 0.0)
        return np.asarray(series - (pull / low + push / high) / dispersion)
