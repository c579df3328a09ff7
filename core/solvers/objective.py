"""The objective: J(θ) = mean loss + λ · (r · Σ|θ| + (1 − r) · Σθ²).

θ has shape (1 + terms, outputs), with the intercept first, and belongs to scaled terms. The data
stay as they are: a `Scaling` turns θ into coefficients of the design, which so stays sparse.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from core.base import Floats, Ints
from core.families.family import Family


@dataclass(frozen=True)
class Scaling:
    """Term j is seen as (x − centre[j]) · factor[j]. A factor of 0 switches a term off."""

    centre: Floats
    factor: Floats
    intercept: bool

    @cached_property
    def matrix(self) -> Any:
        """T, such that the design's coefficients are Tθ."""
        top = sparse.csr_array([np.append(float(self.intercept), -self.centre * self.factor)])
        size = len(self.factor)
        rest = sparse.diags_array(self.factor, offsets=1, shape=(size, size + 1))
        return sparse.vstack([top, rest], format="csr")

    def coefficients(self, theta: Floats) -> Floats:
        """Tθ"""
        slopes = theta[1:] * self.factor[:, None]
        return np.concatenate([theta[:1] * self.intercept - self.centre @ slopes, slopes])

    def gradient(self, by_coefficient: Floats) -> Floats:
        """Tᵀg"""
        first, rest = by_coefficient[:1], by_coefficient[1:]
        slopes = (rest - self.centre[:, None] * first) * self.factor[:, None]
        return np.concatenate([first * self.intercept, slopes])

    def theta(self, coefficients: Floats) -> Floats:
        slopes, factor = coefficients[1:], self.factor[:, None]
        scaled = np.divide(slopes, factor, out=np.zeros_like(slopes), where=factor != 0)
        return np.concatenate([coefficients[:1] + self.centre @ slopes, scaled])

    def shifted(self, dense_terms: int) -> tuple[Floats, "Scaling"]:
        """What centres the dense terms themselves, and the scaling that is then left to do."""
        rest = self.centre.copy()
        rest[:dense_terms] = 0
        return self.centre[:dense_terms], replace(self, centre=rest)

    def diagonal(self, edge: Floats, squares: Floats) -> Floats:
        """Of TᵀGT, from G's first column and its diagonal."""
        centre, factor = self.centre[:, None], self.factor[:, None]
        slopes = (squares[1:] - 2 * centre * edge[1:] + centre**2 * edge[0]) * factor**2
        return np.concatenate([edge[:1], slopes])

    def among(self, terms: Ints) -> "Scaling":
        return Scaling(self.centre[terms[1:] - 1], self.factor[terms[1:] - 1], self.intercept)

    def hessian(self, gram: Any, terms: Ints) -> Any:
        """TᵀGT, for the Gram matrix of some terms, output after output."""
        own = self.among(terms)
        outputs = gram.shape[0] // len(terms)
        if sparse.issparse(gram):
            each = sparse.block_diag([own.matrix] * outputs, format="csr")
            return sparse.csr_array(each.T @ gram @ each)
        for _ in range(2):
            gram = np.hstack([own.gradient(rows).T for rows in np.split(gram, outputs)])
        return np.ascontiguousarray(gram)


class Iterate(NamedTuple):
    theta: Floats
    value: float
    """The mean loss, like the gradient without the penalty."""
    gradient: Floats


@dataclass(frozen=True)
class Penalty:
    """`units` turns each row of θ into the coefficient that λ applies to: 0 for the intercept."""

    strength: float
    l1_ratio: float
    units: Floats

    @cached_property
    def l1(self) -> Floats:
        return self.strength * self.l1_ratio * self.units[:, None]

    @cached_property
    def l2(self) -> Floats:
        return self.strength * (1 - self.l1_ratio) * self.units[:, None] ** 2

    @property
    def is_smooth(self) -> bool:
        return not (self.strength and self.l1_ratio)

    def cost(self, theta: Floats) -> float:
        squares = np.vdot(self.l2 * theta, theta)
        return float(squares if self.is_smooth else squares + (self.l1 * abs(theta)).sum())

    def total(self, at: Iterate) -> float:
        """J"""
        return at.value + self.cost(at.theta)

    def gradient(self, at: Iterate) -> Floats:
        """Of J without its L1 part."""
        return at.gradient + 2 * self.l2 * at.theta

    def fall_along(self, step: Floats, gradient: Floats, theta: Floats) -> float:
        """Of J, were its smooth part a plane."""
        of_l1 = 0.0 if self.is_smooth else (self.l1 * (abs(theta + step) - abs(theta))).sum()
        return -float(np.vdot(gradient, step) + of_l1)

    def worst_violation(self, gradient: Floats, theta: Floats) -> float:
        each = abs(gradient) if self.is_smooth else violations(gradient, theta, self.l1)
        return float(each.max())


def flat(values: Floats) -> Floats:
    """Rows of θ in the order of a Hessian's: output after output."""
    return values.T.ravel()


def violations(gradient: Floats, theta: Floats, l1: Floats) -> Floats:
    """How far each coefficient is from the optimality conditions, given the smooth gradient."""
    at_zero = np.maximum(abs(gradient) - l1, 0)
    return np.where(theta == 0, at_zero, abs(gradient + l1 * np.sign(theta)))


class Size(NamedTuple):
    """How large a gradient and a curvature are in this problem. Tolerances are shares of these."""

    gradient: float
    curvature: float

    @property
    def cost(self) -> float:
        return self.gradient**2 / self.curvature


class Solution(NamedTuple):
    theta: Floats
    costs: list[float]
    """J after each iteration."""
    optimality: float
    """The largest violation, as a share of the target's spread."""
    converged: bool = True


class DataFit(Protocol):
    """The mean loss, as a function of θ."""

    @property
    def family(self) -> Family: ...

    @property
    def weight(self) -> float: ...

    def on(self, folds: Sequence[int]) -> Self:
        """The same, on the rows of some folds."""

    def value(self, theta: Floats) -> float: ...

    def measure(self, theta: Floats) -> tuple[float, Floats]:
        """The value and the gradient."""

    def hessian(self, theta: Floats, terms: Ints, stride: int = 1, dense: bool = True) -> Any:
        """For these terms, output after output, from one row in `stride`."""
