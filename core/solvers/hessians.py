"""Measures a loss's Hessian no more often, and on no more rows, than steering by it needs."""

from typing import Any

import numpy as np

from core.base import Floats, Ints
from core.solvers.from_rows import FromRows
from core.solvers.objective import DataFit, Iterate, Size, flat
from core.solvers.shape import Shape
from core.solvers.unformed import Unformed

_ROWS_PER_UNKNOWN = 200  # A Hessian from this many rows is good enough to steer by.
_UNKNOWNS_PER_PASS = 40  # A Hessian costs as much as one pass for each so many.
_MOST_PATIENCE = 25


class Hessians:
    def __init__(self, fit: DataFit, size: Size, shape: Shape) -> None:
        self.fit, self.shape, self._flattest = fit, shape, 1e-18 * size.curvature
        # With no penalty to stop it, a Hessian that is only near can fling θ past all curvature.
        self.are_estimates = shape.penalised and not fit.family.is_quadratic
        unknowns = (1 + shape.terms) * shape.outputs
        self._stride = (
            max(1, shape.rows // (_ROWS_PER_UNKNOWN * unknowns)) if self.are_estimates else 1
        )
        self._slow_steps = 0

    def is_due(self, unknowns: int, was_slow: bool) -> bool:
        """Once slow steps have cost as much as a new Hessian would."""
        if not self.are_estimates:
            return not self.fit.family.is_quadratic
        self._slow_steps += was_slow
        return self._slow_steps > min(unknowns / self._stride // _UNKNOWNS_PER_PASS, _MOST_PATIENCE)

    def measure(self, at: Iterate, terms: Ints) -> Any:
        dense = self.shape.has_dense_hessian(terms)
        if not dense and isinstance(self.fit, FromRows) and self.shape.has_small_root(terms):
            self.count_afresh()
            return Unformed(self.fit.hessian_root(at.theta, terms).T.tocsr(), np.zeros(len(terms)))
        hessian = self.fit.hessian(at.theta, terms, self._stride, dense)
        curvature = hessian.diagonal()
        is_missed = (curvature < 1e-3 * curvature.max()) & (flat(at.gradient[terms]) != 0)
        if self._stride > 1 and is_missed.any():  # The sample has no row of some rare term.
            self._stride = 1
            hessian = self.fit.hessian(at.theta, terms, 1, dense)
        self._stride = max(1, self._stride * 2 // 3)  # In case the sample is what was wrong.
        self.count_afresh()
        return hessian

    def count_afresh(self) -> None:
        self._slow_steps = 0

    def can_correct(self, step: Floats, change: Floats) -> bool:
        """Whether this change of the gradient shows a curvature that an estimate should take on."""
        return bool(self.are_estimates and np.vdot(step, change) > self._flattest)
