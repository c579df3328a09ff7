"""Proximal Newton: the exact solver of all but least squares (Lee, Sun and Saunders, 2014).

Each iteration minimises a quadratic model of J, and it stops on the optimality conditions. With an
L1 penalty the model is of a working set of terms. Without one, a narrow problem factors its
Hessian, and a wide one holds none.
"""

import math
from typing import Protocol

import numpy as np

from core.base import Floats
from core.errors import TrainingError
from core.solvers.conjugate import ConjugateGradients
from core.solvers.from_rows import FromRows
from core.solvers.from_sums import FromGrams
from core.solvers.hessians import Hessians
from core.solvers.objective import DataFit, Iterate, Penalty, Size, Solution
from core.solvers.secants import QuasiNewton
from core.solvers.shape import Shape
from core.solvers.working_set import WorkingSet

_EXACT = 1e-10  # The largest violation of the optimum, as a share of the target's spread.
# The same along a path, where ranking λs needs few digits, as a share of the error.
_ROUGH_WIDE, _ROUGH_NARROW = 3e-4, 1e-5
_SLIGHT = 5e-3  # A step's gain, as a share of that of the steps before it.
_BEYOND_CHANCE = 10  # A λ that gains so many times what noise would give is far from the best.
_ITERATIONS = 300
_SLOW = 0.25  # An iteration that leaves more of the violation than this speaks of a poor model.


class QuadraticModel(Protocol):
    def step(self, at: Iterate, penalty: Penalty, tolerance: float, was_slow: bool) -> Floats:
        """To the model's minimum, or until none of its violations is above the tolerance."""

    def learn(self, step: Floats, change: Floats) -> None:
        """From the change that a step made to the loss's gradient."""


class Newton:
    """Remembers where it stopped, so that the next λ of a path starts warm."""

    def __init__(self, fit: DataFit, start: Floats, size: Size, shape: Shape) -> None:
        self.fit, self.size, self.shape = fit, size, shape
        self.at = Iterate(start, *fit.measure(start))
        hessians = Hessians(fit, size, shape)
        self._working_set = WorkingSet(hessians)
        self._smooth: ConjugateGradients | QuasiNewton = (
            ConjugateGradients(fit, size)
            if shape.is_wide and isinstance(fit, FromRows | FromGrams)
            else QuasiNewton(hessians)
        )

    def follow(self, lead: "Newton") -> None:
        """Takes over what a solver of nearly the same rows has learned of the curvature."""
        if isinstance(self._smooth, QuasiNewton) and isinstance(lead._smooth, QuasiNewton):
            self._smooth.follow(lead._smooth)

    def minimise(self, penalty: Penalty, rough: bool = False) -> Solution:
        costs: list[float] = []
        before, is_quadratic, is_wide = np.inf, self.fit.family.is_quadratic, self.shape.is_wide
        model: QuadraticModel = self._smooth if penalty.is_smooth else self._working_set
        is_direct = is_quadratic and penalty.is_smooth and not is_wide
        roughness = 0.0 if is_direct or not rough else _ROUGH_WIDE if is_wide else _ROUGH_NARROW
        may_trust = rough and not (is_quadratic or is_wide)
        first = cost = penalty.total(self.at)
        for _ in range(_ITERATIONS):
            theta, value, _ = at = self.at
            gradient = penalty.gradient(at)
            worst = penalty.worst_violation(gradient, theta)
            tolerance = max(
                _EXACT * self.size.gradient, roughness * math.sqrt(2 * value * self.size.curvature)
            )
            if worst <= tolerance:
                return Solution(theta, costs or [cost], worst / self.size.gradient)
            # A model of J that is only approximate is not worth minimising precisely.
            is_exact = is_quadratic and (penalty.is_smooth or not is_wide)
            enough = max(tolerance / 2, 0 if is_exact else worst / 30)
            step = model.step(at, penalty, enough, was_slow=worst > _SLOW * before)
            promised = penalty.fall_along(step, gradient, theta)
            if may_trust and self._needs_no_check(promised, gained=first - cost):
                return Solution(theta + step, [*costs, cost], worst / self.size.gradient)
            costs.append(cost := self._advance(step, promised, penalty, cost))
            model.learn(self.at.theta - theta, self.at.gradient - at.gradient)
            before = worst
        raise TrainingError(
            "not_converged",
            f"The solver did not reach the optimum in {_ITERATIONS} iterations. "
            "Raise 'lambda', or leave out columns that nearly repeat each other.",
        )

    def _needs_no_check(self, promised: float, gained: float) -> bool:
        """Early on a path, the last small step is not worth another pass."""
        by_chance = self.at.theta.size * self.at.value / self.shape.rows
        return promised < _SLIGHT * gained and gained > _BEYOND_CHANCE * by_chance

    def _advance(self, step: Floats, promised: float, penalty: Penalty, cost: float) -> float:
        """Takes as much of the step as lowers J, and returns the new J."""
        start, rounding = self.at.theta, 1e-13 * (cost + self.size.cost)
        for halvings in range(60):
            theta = start + (length := 0.5**halvings) * step
            self.at = Iterate(theta, *self.fit.measure(theta))
            reached = penalty.total(self.at)
            # Where the model is J itself, only rounding could speak against the step.
            if (
                self.fit.family.is_quadratic
                or reached <= cost - 1e-4 * length * promised + rounding
            ):
                break
        return reached
