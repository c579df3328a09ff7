"""The squared loss needs no rows: one pass sums each fold's products, and they give any fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.design.moments import FoldMoments
from core.execution.passes import Chunks, add_each
from core.families.gaussian import Gaussian
from core.solvers.objective import Scaling


@dataclass(frozen=True)
class FromMoments:
    """For a narrow design."""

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


class _Products(NamedTuple):
    """XᵀWX, XᵀWy and yᵀWy."""

    gram: Any
    with_y: Floats
    of_y: float


@dataclass(frozen=True)
class FromGrams:
    """For a wide design whose terms seldom meet in a row, as the levels of a category never do."""

    by_fold: dict[int, _Products]
    scaling: Scaling
    """Of the design with its dense terms centred, and for y less `y_centre`."""
    y_centre: float
    family = Gaussian()

    @classmethod
    def of(cls, chunks: Chunks[Chunk], scaling: Scaling, dense_terms: int, mean_y: float) -> Self:
        (shift, scaling), y_centre = scaling.shifted(dense_terms), mean_y * scaling.intercept

        def products(chunk: Chunk) -> _Products:
            design, y = chunk.design.shifted(shift), chunk.y - y_centre
            with_y = design.transposed_times((chunk.weight * y)[:, None])
            return _Products(
                design.gram(chunk.weight, dense=False), with_y, float(chunk.weight @ y**2)
            )

        by_fold: dict[int, _Products] = {}
        for parts in chunks.map(lambda c: {k: products(own) for k, own in c.by_fold().items()}):
            by_fold |= {
                k: _sum([by_fold[k], one]) if k in by_fold else one for k, one in parts.items()
            }
        return cls(by_fold, scaling, y_centre)

    @cached_property
    def _whole(self) -> _Products:
        return _sum([self.by_fold[fold] for fold in sorted(self.by_fold)])

    @cached_property
    def weight(self) -> float:
        return float(self._whole.gram[0, 0])

    def on(self, folds: Sequence[int]) -> Self:
        return replace(self, by_fold={k: self.by_fold[k] for k in folds if k in self.by_fold})

    def value(self, theta: Floats) -> float:
        return self.measure(theta)[0]

    def measure(self, theta: Floats) -> tuple[float, Floats]:
        (gram, with_y, of_y), coefficients = self._whole, self.scaling.coefficients(theta)
        coefficients[0] -= self.y_centre
        pulls = gram @ coefficients - with_y
        squares = max(float(np.vdot(coefficients, pulls - with_y)) + of_y, 0)
        return squares / 2 / self.weight, self.scaling.gradient(pulls) / self.weight

    def hessian_times(self, theta: Floats) -> Callable[[Floats], Floats]:
        gram, scaling = self._whole.gram, self.scaling
        return lambda move: scaling.gradient(gram @ scaling.coefficients(move)) / self.weight

    def hessian_diagonal(self, theta: Floats) -> Floats:
        return self._diagonal

    def hessian(self, theta: Floats, terms: Ints, stride: int = 1, dense: bool = True) -> Any:
        gram = self._whole.gram[terms][:, terms]
        return self.scaling.hessian(gram.toarray() if dense else gram, terms) / self.weight

    @cached_property
    def _diagonal(self) -> Floats:
        gram = self._whole.gram
        return self.scaling.diagonal(gram[[0]].toarray().T, gram.diagonal()[:, None]) / self.weight


def _sum(parts: Sequence[_Products]) -> _Products:
    return _Products(*reduce(add_each, parts))
