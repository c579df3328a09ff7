"""Proximal Newton: the exact solver of all but least squares (Lee, Sun and Saunders, 2014).

Each iteration minimises a quadratic model of J, and it stops on the optimality conditions. A narrow
problem holds its Hessian, and reuses it while progress is quick. A wide one holds the Hessian of a
working set of terms (L1), or none at all (L2).
"""

from typing import Any

import numpy as np
from scipy import sparse

from core.base import Floats, Ints
from core.errors import TrainingError
from core.solvers.conjugate import ConjugateGradients
from core.solvers.objective import DataFit, FromRows, Penalty, Size, Solution, violations
from core.solvers.quadratic import best_step
from core.solvers.shape import Shape

_EXACT = 1e-10  # The largest violation of the optimum, as a share of the target's spread.
# The same along a path, where ranking λs needs few digits, as a share of the error.
_ROUGH_WIDE, _ROUGH_NARROW = 3e-4, 1e-5
_ITERATIONS = 300
_SLOW = 0.25  # An iteration that leaves more of the violation than this earns a new Hessian.
_ROWS_PER_UNKNOWN = 200  # A Hessian from this many rows is good enough to steer by.


class Newton:
    """Remembers where it stopped, so that the next λ of a path starts warm."""

    def __init__(self, fit: DataFit, start: Floats, size: Size, shape: Shape) -> None:
        self.fit, self.theta, self.size, self.shape = fit, start, size, shape
        wide, rows = shape.is_wide, shape.rows
        self.value, self.gradient = fit.measure(start)
        self._hessian: Any = None
        self._terms: Ints = np.arange(0 if wide else len(start))
        self._is_quadratic = fit.family.is_quadratic
        self._conjugate = (
            ConjugateGradients(fit, size) if wide and isinstance(fit, FromRows) else None
        )
        # With no penalty to stop it, a Hessian that is only near can fling θ past all curvature.
        self._may_estimate = shape.penalised and not self._is_quadratic
        self._stride = max(1, self._may_estimate * rows // (_ROWS_PER_UNKNOWN * start.size))

    def minimise(self, penalty: Penalty, rough: bool = False) -> Solution:
        costs: list[float] = []
        before = np.inf
        is_direct = self._is_quadratic and penalty.is_smooth and not self.shape.is_wide
        roughness = _ROUGH_WIDE if self.shape.is_wide else _ROUGH_NARROW
        roughness *= rough and not is_direct
        for _ in range(_ITERATIONS):
            gradient = self.gradient + 2 * penalty.l2 * self.theta
            worst = float(violations(gradient, self.theta, penalty.l1).max())
            cost = self.value + penalty.cost(self.theta)
            tolerance = max(
                _EXACT * self.size.gradient,
                roughness * np.sqrt(2 * self.value * self.size.curvature),
            )
            if worst <= tolerance:
                return Solution(self.theta, costs or [cost], worst / self.size.gradient)
            # A model of J that is only approximate is not worth minimising precisely.
            is_exact = self._is_quadratic and (penalty.is_smooth or not self.shape.is_wide)
            enough = max(tolerance / 2, 0 if is_exact else worst / 30)
            if self._conjugate and penalty.is_smooth:
                step = self._conjugate.step(self.theta, gradient, penalty, enough)
            else:
                self._prepare_hessian(
                    gradient, penalty, stale=worst > _SLOW * before or not self.shape.penalised
                )
                step = self._hessian_step(gradient, penalty, enough)
            costs.append(self._advance(step, gradient, penalty, cost))
            before = worst
        raise TrainingError(
            "not_converged",
            f"The solver did not reach the optimum in {_ITERATIONS} iterations. "
            "Raise 'lambda', or leave out columns that nearly repeat each other.",
        )

    def _prepare_hessian(self, gradient: Floats, penalty: Penalty, stale: bool) -> None:
        if self.shape.is_wide:
            self._renew_working_set(gradient, penalty)
        if self._hessian is None or (stale and not self._is_quadratic):
            dense = self.shape.has_dense_hessian(self._terms)
            self._hessian = self.fit.hessian(self.theta, self._terms, self._stride, dense)
            curvature = self._hessian.diagonal()
            is_missed = (curvature < 1e-3 * curvature.max()) & (self._flat(self.gradient) != 0)
            if self._stride > 1 and is_missed.any():  # The sample has no row of some rare term.
                self._stride = 1
                self._hessian = self.fit.hessian(self.theta, self._terms, 1, dense)
            self._stride = max(1, self._stride * 2 // 3)  # In case the sample is what was wrong.

    def _renew_working_set(self, gradient: Floats, penalty: Penalty) -> None:
        """The terms in use, and as many again of those that come closest to being used."""
        urge = abs(gradient).max(axis=1) / np.maximum(penalty.l1[:, 0], 1e-200)
        urge[self.theta.any(axis=1)] = urge[0] = np.inf
        ranked = np.argsort(-urge, kind="stable")[: max(100, 2 * np.isinf(urge).sum())]
        if not np.isin(ranked[urge[ranked] > 1], self._terms).all():
            self._terms, self._hessian = np.sort(ranked), None

    def _hessian_step(self, gradient: Floats, penalty: Penalty, tolerance: float) -> Floats:
        terms, outputs = self._terms, self.theta.shape[1]
        l1, l2 = (np.tile(weights[terms, 0], outputs) for weights in (penalty.l1, penalty.l2))
        diagonal = sparse.diags_array if sparse.issparse(self._hessian) else np.diag
        hessian = self._hessian + diagonal(2 * l2) if l2.any() else self._hessian
        found = best_step(hessian, self._flat(gradient), self._flat(self.theta), l1, tolerance)
        step = np.zeros_like(self.theta)
        step[terms] = found.reshape(outputs, -1).T
        return step

    def _flat(self, values: Floats) -> Floats:
        return values[self._terms].T.ravel()

    def _advance(self, step: Floats, gradient: Floats, penalty: Penalty, cost: float) -> float:
        """Takes as much of the step as lowers J, and returns the new J."""
        l1_change = (penalty.l1 * (abs(self.theta + step) - abs(self.theta))).sum()
        promised = (gradient * step).sum() + l1_change
        rounding = 1e-13 * (cost + self.size.cost)
        for length in 0.5 ** np.arange(60):
            theta = self.theta + length * step
            value, measured = self.fit.measure(theta)
            reached = value + penalty.cost(theta)
            if reached <= cost + 1e-4 * length * promised + rounding:
                break
        if isinstance(self._hessian, np.ndarray) and self._may_estimate:
            self._learn_curvature(self._flat(length * step), self._flat(measured - self.gradient))
        self.theta, self.value, self.gradient = theta, value, measured
        return reached

    def _learn_curvature(self, step: Floats, change: Floats) -> None:
        """The BFGS update, which corrects an old or sampled Hessian along the last step."""
        expected = self._hessian @ step
        seen, believed = step @ change, step @ expected
        if min(seen, believed) > 1e-18 * self.size.curvature:
            self._hessian += np.outer(change, change / seen) - np.outer(
                expected, expected / believed
            )
