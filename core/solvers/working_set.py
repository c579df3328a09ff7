"""Newton's step under an L1 penalty. A wide problem takes it for a working set of terms only."""

from typing import Any

import numpy as np
from scipy import sparse

from core.base import Floats, Ints
from core.solvers.hessians import Hessians
from core.solvers.objective import Iterate, Penalty, flat
from core.solvers.quadratic import best_step
from core.solvers.unformed import Unformed


class WorkingSet:
    def __init__(self, hessians: Hessians) -> None:
        self._hessians, shape = hessians, hessians.shape
        self._terms: Ints = np.arange(0 if shape.is_wide else 1 + shape.terms)
        self._hessian: Any = None

    def step(self, at: Iterate, penalty: Penalty, tolerance: float, was_slow: bool) -> Floats:
        gradient, outputs = penalty.gradient(at), at.theta.shape[1]
        if self._hessians.shape.is_wide:
            self._renew(at.theta, gradient, penalty)
        terms = self._terms
        if self._hessian is None or self._hessians.is_due(len(terms) * outputs, was_slow):
            self._hessian = self._hessians.measure(at, terms)
        l1, l2 = (np.concatenate([one[terms, 0]] * outputs) for one in (penalty.l1, penalty.l2))
        hessian = _with_ridge(self._hessian, 2 * l2) if penalty.l1_ratio < 1 else self._hessian
        found = best_step(hessian, flat(gradient[terms]), flat(at.theta[terms]), l1, tolerance)
        step = np.zeros_like(at.theta)
        step[terms] = found.reshape(outputs, -1).T
        return step

    def learn(self, step: Floats, change: Floats) -> None:
        """The BFGS update, which corrects an old or sampled Hessian along the last step."""
        if isinstance(self._hessian, np.ndarray) and self._hessians.can_correct(step, change):
            step, change = flat(step[self._terms]), flat(change[self._terms])
            if self._hessians.can_correct(step, expected := self._hessian @ step):
                self._hessian += np.outer(change, change / (step @ change))
                self._hessian -= np.outer(expected, expected / (step @ expected))

    def _renew(self, theta: Floats, gradient: Floats, penalty: Penalty) -> None:
        """The terms in use, and as many again of those that come closest to being used."""
        urge = abs(gradient).max(axis=1) / np.maximum(penalty.l1[:, 0], 1e-200)
        urge[theta.any(axis=1)] = urge[0] = np.inf
        ranked = np.argsort(-urge, kind="stable")[: max(100, 2 * np.isinf(urge).sum())]
        if not np.isin(ranked[urge[ranked] > 1], self._terms).all():
            self._terms, self._hessian = np.sort(ranked), None


def _with_ridge(hessian: Any, ridge: Floats) -> Any:
    if isinstance(hessian, Unformed):
        return Unformed(hessian.terms, ridge)
    return hessian + (sparse.diags_array(ridge) if sparse.issparse(hessian) else np.diag(ridge))
