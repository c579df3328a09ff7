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
from core.design.matrix import Chunk
from core.design.moments import FoldMoments
from core.execution.passes import Chunks, add_each
from core.families.family import Family
from core.families.gaussian import Gaussian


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

    def hessian(self, gram: Any, terms: Ints) -> Any:
        """TᵀGT, for the Gram matrix of some terms."""
        own = Scaling(self.centre[terms[1:] - 1], self.factor[terms[1:] - 1], self.intercept)
        if sparse.issparse(gram):
            return own.matrix.T @ gram @ own.matrix
        return own.gradient(np.ascontiguousarray(own.gradient(gram).T))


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
        return float((self.l1 * abs(theta) + self.l2 * theta**2).sum())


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


@dataclass(frozen=True)
class FromMoments:
    """The squared loss needs no rows: one pass gives each fold's moments, and they give any fit."""

    folds: FoldMoments
    scaling: Scaling
    family = Gaussian()

    @property
    def weight(self) -> float:
        return self.folds.whole.weight

    @cached_property
    def _scaled(self) -> tuple[Floats, Floats]:
        """The mean of each scaled term, the intercept's too, and their covariance with y last."""
        scaling, moments = self.scaling, self.folds.whole
        mean = np.append(scaling.intercept, (moments.mean[:-1] - scaling.centre) * scaling.factor)
        factor = np.append(scaling.factor, 1.0)
        covariance = moments.scatter / moments.weight * factor * factor[:, None]
        return mean, np.pad(covariance, (1, 0))

    def on(self, folds: Sequence[int]) -> "FromMoments":
        return FromMoments(self.folds.on(folds), self.scaling)

    def value(self, theta: Floats) -> float:
        return self.measure(theta)[0]

    def measure(self, theta: Floats) -> tuple[float, Floats]:
        mean, covariance = self._scaled
        error = np.append(theta, -1.0)  # h − y, as a sum of the terms and y.
        bias, spread = mean @ theta[:, 0] - self.folds.whole.mean[-1], covariance @ error
        return float(max(error @ spread, 0) + bias**2) / 2, (spread[:-1] + bias * mean)[:, None]

    def hessian(self, theta: Floats, terms: Ints, stride: int = 1, dense: bool = True) -> Floats:
        mean, covariance = self._scaled
        return np.asarray(covariance[np.ix_(terms, terms)] + np.outer(mean[terms], mean[terms]))


@dataclass(frozen=True)
class FromRows:
    """Each question is one pass. Passes capture no `self`, so that they travel light."""

    chunks: Chunks[Chunk]
    scaling: Scaling
    family: Family
    weight: float
    expected: bool = False
    """Whether `hessian` is Fisher's information, rather than what these targets give."""

    def on(self, folds: Sequence[int]) -> "FromRows":
        chunks = self.chunks.map(lambda chunk: chunk.only_folds(folds))
        if len(chunks) == 1:  # Keeping more would store the whole design again for every fold.
            chunks = chunks.keep()
        return replace(self, chunks=chunks, weight=chunks.reduce(lambda chunk: chunk.weight.sum()))

    def value(self, theta: Floats) -> float:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def total(chunk: Chunk) -> float:
            rows = np.flatnonzero(chunk.weight > 0)  # Of a held-out fold, they are few.
            scores = chunk.scores(coefficients).take(rows, axis=0)
            return float(chunk.weight[rows] @ family.measure(scores, chunk.y[rows])[0])

        return self.chunks.reduce(total) / self.weight

    @np.errstate(all="ignore")  # A step that overflows is taken back.
    def measure(self, theta: Floats) -> tuple[float, Floats]:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def sums(chunk: Chunk) -> tuple[float, Floats]:
            with np.errstate(all="ignore"):  # In the pass's own thread.
                losses, gradients = family.measure(chunk.scores(coefficients), chunk.y)
                gradient = chunk.design.transposed_times(gradients * chunk.weight[:, None])
                return float(chunk.weight @ losses), gradient

        total, gradient = self.chunks.reduce(sums, add_each)
        return total / self.weight, self.scaling.gradient(gradient) / self.weight

    def hessian_times(self, theta: Floats, direction: Floats) -> Floats:
        coefficients, moved = map(self.scaling.coefficients, (theta, direction))
        family = self.family

        def product(chunk: Chunk) -> Floats:
            moves = chunk.design.times(moved)
            if not family.is_quadratic:
                moves = family.hessian_times(chunk.scores(coefficients), chunk.y, moves)
            return chunk.design.transposed_times(moves * chunk.weight[:, None])

        return self.scaling.gradient(self.chunks.reduce(product) / self.weight)

    def hessian_diagonal(self, theta: Floats) -> Floats:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def sums(chunk: Chunk) -> tuple[Floats, Floats]:
            design = chunk.design
            curved = family.curvature(chunk.scores(coefficients), chunk.y) * chunk.weight[:, None]
            return design.transposed_times(curved), design.squared().transposed_times(curved)

        first, second = self.chunks.reduce(sums, add_each)
        centre, factor = self.scaling.centre[:, None], self.scaling.factor[:, None]
        slopes = (second[1:] - 2 * centre * first[1:] + centre**2 * first[0]) * factor**2
        return np.asarray(np.concatenate([first[:1], slopes]) / self.weight)

    def hessian(self, theta: Floats, terms: Ints, stride: int = 1, dense: bool = True) -> Any:
        coefficients, family = self.scaling.coefficients(theta), self.family
        outputs, expected = range(family.outputs), self.expected
        pairs = [(k, other) for k in outputs for other in outputs[k:]]

        def grams(chunk: Chunk) -> tuple[Any, ...]:
            if stride > 1:  # Short runs of rows are far quicker to gather than single ones.
                chunk = chunk.take(np.flatnonzero(np.arange(len(chunk.y)) // 32 % stride == 0))
            design = chunk.design.select(terms)
            entries = family.hessian_entries(
                chunk.scores(coefficients), None if expected else chunk.y
            )
            return (
                *(design.gram(chunk.weight * one, dense) for one in entries),
                chunk.weight.sum(),
            )

        *sums, weight = self.chunks.reduce(grams, add_each)
        if not weight:
            return self.hessian(theta, terms, 1, dense)
        block = {
            (k, other): self.scaling.hessian(gram, terms) / (weight if k == other else -weight)
            for (k, other), gram in zip(pairs, sums, strict=True)
        }
        grid = [[block[min(k, other), max(k, other)] for other in outputs] for k in outputs]
        return np.block(grid) if dense else sparse.block_array(grid, format="csr")
