"""Weighted means and scatter that merge without losing digits to a large offset."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from core.base import Floats
from core.design.matrix import Chunk, Design

# Raw sums lose two digits for each factor of ten between a mean and its standard deviation.
_FAR_FROM_ZERO = 4.0


@dataclass(frozen=True)
class Moments:
    """Of the terms and then y. `scatter` is Σw(x − mean)(x − mean)ᵀ, or only its diagonal."""

    weight: float
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, chunk: Chunk, full: bool = True) -> Self:
        design, weight = chunk.design, chunk.weight
        total, width = float(weight.sum()), design.split + design.sparse.shape[1]
        if not total:
            return cls(0.0, np.zeros(width), np.zeros((width, width) if full else width))
        origin = np.zeros(width)
        origin[-1] = chunk.y[0] + weight @ (chunk.y - chunk.y[0]) / total
        glimpse = design.dense[:: max(1, design.rows // 32)]
        if (abs(glimpse.mean(axis=0)) > _FAR_FROM_ZERO * glimpse.std(axis=0)).any():
            origin[: design.split - 1] = np.dot(weight, design.dense) / total
            design = design.shifted(origin[: design.split - 1])
        sums, products = _raw_sums(design, chunk.y - origin[-1], weight, full)
        mean = sums / total
        return cls(total, origin + mean, products - _times(sums, mean, full))

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.weight and other.weight):
            return self if self.weight else other
        weight, step = self.weight + other.weight, other.mean - self.mean
        share = other.weight / weight
        between = _times(step * (self.weight * share), step, self.scatter.ndim == 2)
        return Moments(weight, self.mean + step * share, self.scatter + other.scatter + between)

    @property
    def variance(self) -> Floats:
        """Exactly 0 for a constant, whose scatter is only rounding."""
        variance = (
            self.scatter if self.scatter.ndim == 1 else self.scatter.diagonal()
        ) / self.weight
        return np.where(variance > (4 * np.spacing(self.mean)) ** 2, variance, 0.0)

    def about(self, point: Floats) -> Floats:
        """The mean of (x − point)(x − point)ᵀ."""
        offset = self.mean - point
        return self.scatter / self.weight + np.outer(offset, offset)


def _times(left: Floats, right: Floats, full: bool) -> Floats:
    return np.outer(left, right) if full else left * right


def _raw_sums(design: Design, y: Floats, weight: Floats, full: bool) -> tuple[Floats, Floats]:
    weighted_y = weight * y
    if not full:
        sums = design.transposed_times(weight[:, None])[1:, 0]
        terms = design.dense.T
        dense = np.einsum("ji,ji->j", terms if (weight == 1).all() else terms * weight, terms)
        squares = np.concatenate([dense, weight @ design.sparse.power(2), [weighted_y @ y]])
        return np.append(sums, weighted_y.sum()), squares
    gram, with_y = design.gram(weight), design.transposed_times(weighted_y[:, None])
    products = np.block([[gram[1:, 1:], with_y[1:]], [with_y[1:].T, weighted_y @ y]])
    return np.append(gram[0, 1:], with_y[0]), products


@dataclass(frozen=True)
class FoldMoments:
    """Any folds' moments are merged from their own: subtracting one would cancel digits."""

    by_fold: dict[int, Moments]

    @classmethod
    def of(cls, chunk: Chunk, full: bool, by_fold: bool) -> Self:
        if not (by_fold and len(chunk.y)):
            return cls({0: Moments.of(chunk, full)})
        return cls({fold: Moments.of(own, full) for fold, own in chunk.by_fold().items()})

    def __add__(self, other: "FoldMoments") -> "FoldMoments":
        mine, theirs = self.by_fold, other.by_fold
        return FoldMoments(mine | theirs | {k: mine[k] + theirs[k] for k in mine if k in theirs})

    @cached_property
    def whole(self) -> Moments:
        return reduce(operator.add, (self.by_fold[fold] for fold in sorted(self.by_fold)))

    def on(self, folds: Sequence[int]) -> "FoldMoments":
        return FoldMoments({k: self.by_fold[k] for k in folds if k in self.by_fold})
