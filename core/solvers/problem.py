"""Poses the objective for a design: its moments, and how its terms are scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.base import Bools, Floats
from core.design.matrix import Chunk
from core.design.moments import FoldMoments, Moments
from core.errors import TrainingError
from core.execution.passes import Chunks
from core.families.family import Family
from core.solvers.decorrelation import Decorrelated, decorrelated
from core.solvers.from_rows import FromRows
from core.solvers.from_sums import FromGrams, FromMoments
from core.solvers.newton import Newton
from core.solvers.objective import DataFit, Penalty, Scaling, Size
from core.solvers.qr import Factor
from core.solvers.shape import Shape

_FAR_FROM_ZERO = 100.0


def fold_moments(chunks: Chunks[Chunk], shape: Shape, family: Family, tunes: bool) -> FoldMoments:
    """Takes one pass, which is all that narrow least squares needs."""
    full = not shape.penalised or (family.is_quadratic and not shape.is_wide)
    by_fold = full and family.is_quadratic and tunes
    folds = chunks.reduce(lambda chunk: FoldMoments.of(chunk, full, by_fold))
    if not all(np.isfinite(fold.scatter).all() for fold in folds.by_fold.values()):
        raise TrainingError(
            "overflow",
            "Some numbers are too large to square. Rescale the column, lower its 'degree', "
            'or give it "transform": "log".',
        )
    return folds


@dataclass(frozen=True)
class Problem:
    """A design, a loss and a penalty."""

    chunks: Chunks[Chunk]
    shape: Shape
    folds: FoldMoments
    family: Family
    intercept: bool
    l1_ratio: float
    penalty_scales: Floats
    """What each coefficient is multiplied by before λ applies to it."""
    in_use: Bools
    """False for a term that is held at zero."""
    factor: Factor | None = None
    """With no penalty to keep nearly equal terms apart, Newton needs the design's factor."""

    @property
    def moments(self) -> Moments:
        return self.folds.whole

    def stated(self, centred: bool) -> Scaling:
        """The scaling that the objective is stated in, and that gradient descent works in."""
        is_dense = np.arange(self.shape.terms) < self.shape.dense_terms
        centre = self.moments.mean[:-1] * (is_dense & centred & self.intercept)
        return Scaling(centre, (self.scaling.factor != 0) / self.penalty_scales, self.intercept)

    @cached_property
    def scaling(self) -> Scaling:
        """The scaling that Newton works in: every term of size 1, whatever the penalty."""
        mean, variance = self.moments.mean[:-1], self.moments.variance[:-1]
        # Centring a term that is mostly zero gains nothing, and would fill a sparse Hessian.
        centred = (np.arange(len(mean)) < self.shape.dense_terms) | (mean**2 > variance / 10)
        centre = mean * (centred & self.intercept)
        size = np.sqrt(variance + (mean - centre) ** 2) * self.in_use
        plain = Scaling(centre, np.divide(1, size, out=size * 0, where=size > 0), self.intercept)
        return decorrelated(plain, self.factor, self.in_use) if self.factor else plain

    @cached_property
    def units(self) -> Floats:
        return np.append(0.0, self.scaling.factor * self.penalty_scales)

    @cached_property
    def fit(self) -> DataFit:
        if self.family.is_quadratic and self.moments.scatter.ndim == 2:
            return FromMoments(self.folds, self.scaling)
        if self.family.is_quadratic and self.shape.has_small_gram:
            mean_y = self.moments.mean[-1]
            return FromGrams.of(self.chunks, self.scaling, self.shape.dense_terms, mean_y)
        return self.on_rows(self.scaling)

    def on_rows(self, scaling: Scaling) -> FromRows:
        chunks, dense = self.chunks, slice(self.shape.dense_terms)
        if isinstance(scaling, Decorrelated):
            chunks, scaling = chunks.map(scaling.rewritten).keep(), scaling.plain
        if (abs(scaling.centre * scaling.factor)[dense] > _FAR_FROM_ZERO).any():
            # Centring the coefficients instead of the data would lose too many digits here.
            shift, scaling = scaling.shifted(self.shape.dense_terms)
            chunks = chunks.map(lambda chunk: replace(chunk, design=chunk.design.shifted(shift)))
            chunks = chunks.keep()
        return FromRows(chunks, scaling, self.family, self.moments.weight)

    @cached_property
    def size(self) -> Size:
        if not self.family.is_quadratic:
            curvature = self.family.typical_curvature(self._null_sums / self.moments.weight)
            return Size(curvature, curvature)
        # The target's variation, or its rounding errors if those are larger.
        offset = abs(self.moments.mean[-1]) * (1e-4 if self.intercept else 1.0)
        return Size(float(np.sqrt(self.moments.variance[-1]) + offset) or 1.0, 1.0)

    @cached_property
    def start(self) -> Floats:
        """The best θ that uses no term."""
        theta = np.zeros((1 + self.shape.terms, self.family.outputs))
        if self.intercept:
            theta[0] = self.family.start(self._null_sums[:-1] / self._null_sums[-1])
        return theta

    @cached_property
    def _null_sums(self) -> Floats:
        family = self.family
        if family.is_quadratic:
            return np.array([self.moments.mean[-1], 1.0])
        return self.chunks.reduce(
            lambda chunk: family.null_sums(chunk.y, chunk.weight, chunk.offset)
        )

    def penalty(self, strength: float) -> Penalty:
        return Penalty(strength, self.l1_ratio, self.units)

    def stated_penalty(self, strength: float) -> Penalty:
        return Penalty(strength, self.l1_ratio, np.append(0.0, np.ones(self.shape.terms)))

    def solver(self, folds: Sequence[int] | None = None) -> Newton:
        fit = self.fit if folds is None else self.fit.on(folds)
        return Newton(fit, self.start, self.size, self.shape)
