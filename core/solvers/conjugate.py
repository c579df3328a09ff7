"""Newton's step for a wide, smooth problem, with no Hessian (Hestenes and Stiefel, 1952)."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from core.base import Floats, Ints
from core.solvers.from_rows import FromRows
from core.solvers.from_sums import FromGrams
from core.solvers.objective import Iterate, Penalty, Size, flat

_ITERATIONS = 2_000
_SLOW = 25  # Iterations, after which a better preconditioner is worth its cost.
_BLOCK = 400  # Unknowns.


def commonest_terms(units: Floats, outputs: int) -> Ints:
    """The intercept and the few hundred terms that a penalty holds least, by their places in θ."""
    held = np.append(0.0, np.where(units[1:] > 0, units[1:], np.inf))
    return np.sort(np.argsort(held, kind="stable")[: max(1, _BLOCK // outputs)])


def conjugate_gradients(
    hessian_times: Callable[[Floats], Floats],
    precondition: Callable[[Floats], Floats],
    gradient: Floats,
    is_close: Callable[[Floats, float], bool],
) -> tuple[Floats, int]:
    """The step, and the iterations. `is_close` sees the residual and its preconditioned square."""
    step, direction, residual, before = np.zeros_like(gradient), 0 * gradient, -gradient, 1.0
    for iteration in range(_ITERATIONS):
        eased = precondition(residual)
        size = float(np.vdot(residual, eased))
        if iteration and is_close(residual, size):
            break
        direction = eased + size / before * direction
        curved = hessian_times(direction)
        if not (curvature := float(np.vdot(direction, curved))) > 0:
            break
        step += size / curvature * direction
        residual, before = residual - size / curvature * curved, size
    return step, iteration


class ConjugateGradients:
    """Preconditioned by the Hessian's diagonal.

    Correlated terms make that slow. The worst are the commonest ones, so once it has been slow
    their block of the Hessian is inverted whole.
    """

    def __init__(self, fit: FromRows | FromGrams, size: Size) -> None:
        self.fit, self._flattest = fit, 1e-12 * size.curvature
        self._terms: Ints = np.arange(0)
        self._block: Floats = np.empty((0, 0))
        self._iterations = 0

    def step(self, at: Iterate, penalty: Penalty, tolerance: float, was_slow: bool) -> Floats:
        theta, gradient = at.theta, penalty.gradient(at)
        if self._iterations > _SLOW and not (len(self._terms) and self.fit.family.is_quadratic):
            self._measure_block(theta, penalty)
        diagonal = np.maximum(self.fit.hessian_diagonal(theta) + 2 * penalty.l2, self._flattest)
        terms, inverse = self._terms, self._inverse_block(diagonal, penalty)

        def precondition(residual: Floats) -> Floats:
            eased = residual / diagonal
            eased[terms] = (inverse @ flat(residual[terms])).reshape(theta.shape[1], -1).T
            return eased

        times = self.fit.hessian_times(theta)
        step, self._iterations = conjugate_gradients(
            lambda direction: times(direction) + 2 * penalty.l2 * direction,
            precondition,
            gradient,
            is_close=lambda residual, _: abs(residual).max() <= tolerance,
        )
        return step

    def learn(self, step: Floats, change: Floats) -> None:
        """Its model is exact."""

    def _measure_block(self, theta: Floats, penalty: Penalty) -> None:
        self._terms = commonest_terms(penalty.units, theta.shape[1])
        self._block = self.fit.hessian(theta, self._terms)

    def _inverse_block(self, diagonal: Floats, penalty: Penalty) -> Floats:
        ridge = flat((2 * penalty.l2 + 1e-8 * diagonal)[self._terms])
        inverse: Floats = linalg.inv(self._block + np.diag(ridge), check_finite=False)
        return inverse
