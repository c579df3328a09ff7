"""The objective: J(θ) = mean loss + λ · (r · Σ|θ| + (1 − r) · Σθ²).

θ has shape (1 + terms, outputs), with the intercept first, and belongs to scaled terms. The data
stay as they are: a `Scaling` turns θ into coefficients of the design, which so stays sparse.
"""

from collections.abc import Callable, Sequence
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
from core.solvers.curvature import hessian_product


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
        """TᵀGT, for the Gram matrix of some terms, output after output."""
        own = Scaling(self.centre[terms[1:] - 1], self.factor[terms[1:] - 1], self.intercept)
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
        return float((self.l1 * abs(theta) + self.l2 * theta**2).sum())

    def total(self, at: Iterate) -> float:
        """J"""
        return at.value + self.cost(at.theta)

    def gradient(self, at: Iterate) -> Floats:
        """Of J without its L1 part."""
        return at.gradient + 2 * self.l2 * at.theta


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
        """Chunks that hold one fold each are only chosen among. Others are copied."""
        sizes = self.chunks.map(lambda chunk: (len(chunk.rows_in(folds)), len(chunk.y)))
        inside, rows = np.transpose([*sizes])
        chunks = self.chunks.in_order(np.flatnonzero(inside).tolist())
        if ((inside > 0) & (inside < rows)).any():
            chunks = chunks.map(lambda chunk: chunk.take(chunk.rows_in(folds))).keep()
        return replace(self, chunks=chunks, weight=chunks.reduce(lambda chunk: chunk.weight.sum()))

    def value(self, theta: Floats) -> float:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def total(chunk: Chunk) -> float:
            return float(chunk.weight @ family.measure(chunk.scores(coefficients), chunk.y)[0])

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

    def hessian_times(self, theta: Floats) -> Callable[[Floats], Floats]:
        scaling = self.scaling
        times = hessian_product(self.chunks, self.family, scaling.coefficients(theta))
        return lambda move: scaling.gradient(times(scaling.coefficients(move)) / self.weight)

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
        expected = self.expected

        def sums(chunk: Chunk) -> tuple[Any, float]:
            if stride > 1:  # Short runs of rows are far quicker to gather than single ones.
                chunk = chunk.take(np.flatnonzero(np.arange(len(chunk.y)) // 32 % stride == 0))
            scores, design = chunk.scores(coefficients), chunk.design.select(terms)
            curvatures = family.curvature(scores, None if expected else chunk.y).T * chunk.weight
            grams = [design.gram(one, dense) for one in curvatures]
            if len(grams) == 1:
                return grams[0], chunk.weight.sum()
            shares = family.second_derivatives(scores, chunk.y) * np.sqrt(chunk.weight)[:, None]
            return _with_blocks(-design.gram_of_multiples(shares, dense), grams), chunk.weight.sum()

        gram, weight = self.chunks.reduce(sums, add_each)
        if not weight:
            return self.hessian(theta, terms, 1, dense)
        return self.scaling.hessian(gram, terms) / weight


def _with_blocks(matrix: Any, blocks: list[Any]) -> Any:
    """With these on its diagonal. Adding p to −p² there would cancel the digits of a sure class."""
    size = blocks[0].shape[0]
    if sparse.issparse(matrix):
        matrix = matrix.tocoo()
        matrix.data[matrix.row // size == matrix.col // size] = 0
        return matrix + sparse.block_diag(blocks)
    for start, block in zip(range(0, len(matrix), size), blocks, strict=True):
        matrix[start : start + size, start : start + size] = block
    return matrix
