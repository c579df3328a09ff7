"""Poses the objective for a design: its moments, and how its terms are scaled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.base import Bools, Floats
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.errors import TrainingError
from core.execution.passes import Chunks
from core.settings import Settings
from core.solvers.losses import Loss
from core.solvers.newton import Newton
from core.solvers.objective import DataFit, FromMoments, FromRows, Penalty, Scaling
from core.solvers.shape import Shape

_FAR_FROM_ZERO = 100.0


@dataclass(frozen=True)
class Problem:
    chunks: Chunks[Chunk]
    shape: Shape
    loss: Loss
    settings: Settings
    by_fold: dict[int, Moments]
    in_use: Bools
    """False for a term that is held at zero."""

    @classmethod
    def pose(cls, chunks: Chunks[Chunk], shape: Shape, loss: Loss, settings: Settings) -> Self:
        """Takes one pass, which is all that a narrow regression needs."""
        is_squared = loss.is_quadratic
        full = not shape.penalised or (is_squared and not shape.is_wide)
        split = full and is_squared and settings.lambda_ == "auto"

        def moments(chunk: Chunk) -> dict[int, Moments]:
            if not (split and len(chunk.y)):
                return {0: Moments.of(chunk, full)}
            rows = {k: np.flatnonzero(chunk.fold == k) for k in np.unique(chunk.fold).tolist()}
            return {fold: Moments.of(chunk.take(rows[fold])) for fold in rows}

        def merge(total: dict[int, Moments], more: dict[int, Moments]) -> dict[int, Moments]:
            return total | {k: total[k] + more[k] if k in total else more[k] for k in more}

        by_fold = dict(sorted(chunks.reduce(moments, merge).items()))
        if not all(np.isfinite(fold.scatter).all() for fold in by_fold.values()):
            raise TrainingError(
                "overflow",
                "Some numbers are too large to square. Rescale the column, lower its 'degree', "
                'or give it "transform": "log".',
            )
        return cls(chunks, shape, loss, settings, by_fold, np.ones(shape.terms, dtype=bool))

    @cached_property
    def moments(self) -> Moments:
        return Moments.merged(self.by_fold.values())

    @property
    def intercept(self) -> bool:
        return bool(self.settings.intercept)

    @property
    def l1_ratio(self) -> float:
        return self.settings.l1_share

    @cached_property
    def stated(self) -> Scaling:
        """The scaling that the objective is stated in, and that gradient descent works in."""
        deviation = np.sqrt(self.moments.variance[:-1])
        scaled = self.shape.is_numeric & bool(self.settings.standardize)
        is_dense = np.arange(self.shape.terms) < self.shape.dense_terms
        centre = self.moments.mean[:-1] * (scaled & is_dense & self.intercept)
        factor = 1 / np.where(scaled & (deviation > 0), deviation, 1.0)
        return Scaling(centre, factor * (self.scaling.factor != 0), self.intercept)

    @cached_property
    def scaling(self) -> Scaling:
        """The scaling that Newton works in: every term of size 1, whatever the settings say."""
        mean, variance = self.moments.mean[:-1], self.moments.variance[:-1]
        # Centring a term that is mostly zero gains nothing, and would fill a sparse Hessian.
        centred = (np.arange(len(mean)) < self.shape.dense_terms) | (mean**2 > variance / 10)
        centre = mean * (centred & self.intercept)
        size = np.sqrt(variance + (mean - centre) ** 2) * self.in_use
        return Scaling(centre, np.divide(1, size, out=size * 0, where=size > 0), self.intercept)

    @cached_property
    def units(self) -> Floats:
        own, stated = self.scaling.factor, self.stated.factor
        return np.append(0.0, np.divide(own, stated, out=own * 0, where=own > 0))

    @cached_property
    def fit(self) -> DataFit:
        if self.loss.is_quadratic and self.moments.scatter.ndim == 2:
            return FromMoments(self.by_fold, self.scaling)
        return self.on_rows(self.scaling)

    def on_rows(self, scaling: Scaling) -> FromRows:
        chunks, dense = self.chunks, slice(self.shape.dense_terms)
        if (abs(scaling.centre * scaling.factor)[dense] > _FAR_FROM_ZERO).any():
            # Centring the coefficients instead of the data would lose too many digits here.
            shift, rest = scaling.centre[dense], scaling.centre.copy()
            rest[dense] = 0
            chunks = chunks.map(lambda chunk: replace(chunk, design=chunk.design.shifted(shift)))
            chunks, scaling = chunks.keep(), replace(scaling, centre=rest)
        return FromRows(chunks, scaling, self.loss, self.moments.weight)

    @property
    def unit(self) -> float:
        """The size of the target's variation, or of its rounding errors if those are larger."""
        if not self.loss.is_quadratic:
            return 1.0
        offset = abs(self.moments.mean[-1]) * (1e-4 if self.intercept else 1.0)
        return float(np.sqrt(self.moments.variance[-1]) + offset) or 1.0

    @cached_property
    def start(self) -> Floats:
        """The best θ that uses no term."""
        theta = np.zeros((1 + self.shape.terms, self.loss.outputs))
        if self.intercept and self.loss.is_quadratic:
            theta[0] = self.moments.mean[-1]
        elif self.intercept:
            classes = max(self.loss.outputs, 2)
            weights = self.chunks.reduce(
                lambda chunk: np.bincount(chunk.y.astype(np.intp), chunk.weight, classes)
            )
            logs = np.log(np.maximum(weights / weights.sum(), 1e-12))
            theta[0] = logs[1] - logs[0] if classes == 2 else logs
        return theta

    def penalty(self, strength: float) -> Penalty:
        return Penalty(strength, self.l1_ratio, self.units)

    def stated_penalty(self, strength: float) -> Penalty:
        return Penalty(strength, self.l1_ratio, np.append(0.0, np.ones(self.shape.terms)))

    def solver(self, folds: Sequence[int] | None = None) -> Newton:
        fit = self.fit if folds is None else self.fit.on(folds)
        return Newton(fit, self.start, self.unit, self.shape)
