"""Minimises gradientᵀd + ½ dᵀHd + Σ l1·|θ + d| over the step d, for H in any of three forms.

Coordinate descent finds which coefficients are zero (Friedman, Hastie and Tibshirani, 2010). It
crawls where terms are correlated, so between rounds of it the others are solved for at once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from core.base import Floats, Ints
from core.solvers.kernels import arrays_of, coordinate_descent, descent_on_rows
from core.solvers.objective import violations
from core.solvers.systems import MOST_FOR_CHOLESKY, solve
from core.solvers.unformed import Unformed

_ROUNDS = 300
_FEWEST_SWEEPS, _SWEEPS_OF_A_ROOT = 20, 100


def best_step(
    hessian: Any, gradient: Floats, start: Floats, l1: Floats, tolerance: float
) -> Floats:
    theta, gradient = start.copy(), gradient.copy()
    diagonal = hessian.diagonal().copy()
    sweep = _sweeper(hessian, diagonal, l1, tolerance)
    for rounds in range(_ROUNDS):
        sweep(theta, gradient)
        # Many small moves of correlated terms can add up to a large violation.
        if violations(gradient, theta, l1).max(where=diagonal > 0, initial=0) <= tolerance:
            break
        # A sweep would bring back the term that cut a step short, and the two would take turns.
        for _ in range(1 + rounds):
            in_use = np.count_nonzero(theta)
            theta += (step := _step_within_signs(hessian, gradient, theta, l1))
            gradient += hessian @ step
            if np.count_nonzero(theta) >= in_use:
                break
    return theta - start


def _sweeper(
    hessian: Any, diagonal: Floats, l1: Floats, tolerance: float
) -> Callable[[Floats, Floats], None]:
    """A round of coordinate descent, which changes θ and the gradient in place."""

    def on_rows(theta: Floats, gradient: Floats) -> None:
        terms, before = hessian.terms, theta.copy()
        root = (*arrays_of(terms), terms.shape[1], hessian.ridge)
        descent_on_rows(*root, diagonal, l1, theta, gradient, tolerance, _SWEEPS_OF_A_ROOT)
        gradient += hessian @ (theta - before)

    def on_hessian(theta: Floats, gradient: Floats) -> None:
        # Sweep about as long as the solve would take, so that neither wastes most of the time.
        solve_cost = min(int(np.count_nonzero(theta)), MOST_FOR_CHOLESKY) ** 3 // 20
        sweeps = _FEWEST_SWEEPS + solve_cost // max(len(rows[0]), 1)
        coordinate_descent(*rows, diagonal, l1, theta, gradient, tolerance, sweeps)

    if isinstance(hessian, Unformed):
        return on_rows
    rows = _rows_of(hessian)
    return on_hessian


def _rows_of(hessian: Any) -> tuple[Floats, Ints, Ints]:
    if sparse.issparse(hessian):
        return arrays_of(hessian.sorted_indices())
    size = len(hessian)
    return hessian.ravel(), np.empty(0, np.int32), np.arange(size + 1, dtype=np.int32) * size


def _step_within_signs(hessian: Any, gradient: Floats, theta: Floats, l1: Floats) -> Floats:
    """Newton's step for the non-zero coefficients, stopping any that reach zero."""
    free = np.flatnonzero((theta != 0) | (l1 == 0))
    block = hessian.among(free) if isinstance(hessian, Unformed) else hessian[np.ix_(free, free)]
    at, sign = theta[free], np.sign(theta[free] * l1[free])
    pull = gradient[free] + l1[free] * sign
    direction = -solve(block, pull)
    shrinking = direction * sign < 0
    first_zero = min((-at[shrinking] / direction[shrinking]).min(initial=1.0) * (1 + 1e-12), 1.0)
    step = np.zeros_like(theta)
    for length in (*(length for length in (1.0, 0.3, 0.1) if length > first_zero), first_zero):
        moved = at + length * direction
        trial = np.where(moved * sign < 0, 0.0, moved) - at
        if trial @ (pull + block @ trial / 2) < 0:
            step[free] = trial
            break
    return step
