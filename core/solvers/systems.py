"""Linear systems of a Hessian. A trace of damping holds still the flat directions of level sets."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from core.base import Floats

MOST_FOR_CHOLESKY = 1_500  # Unknowns of a sparse system that are still solved as a dense one.
_FEWEST_TO_REDUCE = 150  # Unknowns.

Solver: TypeAlias = Callable[[Floats], Floats]


def solve(hessian: Any, right: Floats) -> Floats:
    """H⁻¹·right, for a dense, a sparse or an unformed H."""
    if isinstance(hessian, np.ndarray):
        return factored(hessian)(right)
    if sparse.issparse(hessian) and len(right) <= MOST_FOR_CHOLESKY:
        return factored(hessian.toarray())(right)
    diagonal = _positive(hessian.diagonal())
    damped = LinearOperator(
        2 * right.shape, lambda x: hessian @ x + 1e-8 * diagonal * x, dtype=float
    )
    return np.asarray(
        cg(damped, right, rtol=1e-4, maxiter=200, M=sparse.diags_array(1 / diagonal))[0]
    )


def factored(hessian: Floats, ridge: Floats | float = 0.0) -> Solver:
    """Solves H + diag(ridge), by Cholesky's factor."""
    diagonal = hessian.diagonal() + ridge
    for damping in (1e-14, 1e-11, 1e-8, 1e-4):
        damped = hessian.copy()
        np.fill_diagonal(damped, diagonal + damping * _positive(diagonal))
        triangle, failed = lapack.dpotrf(damped.T, clean=False, overwrite_a=True)
        if not failed:
            return lambda right: lapack.dpotrs(triangle, right)[0]
    return lambda right: right / _positive(diagonal)


def _positive(diagonal: Floats) -> Floats:
    return np.where(diagonal > 0, diagonal, 1.0)


class RidgeSystems:
    """H + λ·diag(weights), for one λ after another.

    If H `lasts` the whole path, the second λ makes it tridiagonal. That costs about ten factors,
    and any λ is then nearly free (Eldén, 1977).
    """

    def __init__(self, hessian: Floats, weights: Floats, lasts: bool) -> None:
        self._hessian, self._weights = hessian, weights
        self._last: tuple[float, Solver] | None = None
        self._may_reduce = lasts and np.count_nonzero(weights) >= _FEWEST_TO_REDUCE

    def solve(self, strength: float, right: Floats) -> Floats:
        if self._last is None or self._last[0] != strength:
            if self._last and self._may_reduce:
                return self._tridiagonal.solve(strength, right)
            self._last = strength, factored(self._hessian, strength * self._weights)
        return self._last[1](right)

    def distrust_shortcut(self) -> None:
        """The reduction loses the small directions of terms whose scales differ vastly."""
        self._may_reduce = False

    @cached_property
    def _tridiagonal(self) -> "_Tridiagonal":
        return _Tridiagonal(self._hessian, self._weights)


class _Tridiagonal:
    """What the unpenalised terms leave of the others, in units where λ is the same for all."""

    def __init__(self, hessian: Floats, weights: Floats) -> None:
        self._free, self._held = np.flatnonzero(weights == 0), np.flatnonzero(weights)
        self._units = weights[self._held] ** -0.5
        self._solve_free = factored(hessian[np.ix_(self._free, self._free)])
        between = hessian[np.ix_(self._free, self._held)]
        self._recipes = self._solve_free(between)
        left = hessian.take(self._held, axis=0).take(self._held, axis=1)
        left -= np.dot(between.T, self._recipes)
        left *= self._units
        left *= self._units[:, None]
        room = 64 * len(left)
        reflections, self._diagonal, self._beside, sizes, _ = lapack.dsytrd(
            left.T, lower=True, lwork=room, overwrite_a=True
        )
        self._rotation = np.eye(len(left), order="F")
        self._rotation[1:, 1:] = lapack.dorgqr(reflections[1:, :-1], sizes, lwork=room)[0]

    def solve(self, strength: float, right: Floats) -> Floats:
        free, held, solution = right[self._free], right[self._held], np.empty_like(right)
        rotated = ((held - free @ self._recipes) * self._units) @ self._rotation
        shift = max(strength, 1e-14 * self._diagonal.max())
        found = lapack.dptsv(self._diagonal + shift, self._beside, rotated)[2]
        solution[self._held] = self._rotation @ found * self._units
        solution[self._free] = self._solve_free(free) - self._recipes @ solution[self._held]
        return solution
