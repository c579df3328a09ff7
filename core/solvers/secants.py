"""Newton's step for a narrow, smooth problem: from a Hessian that may be old, sampled or borrowed.

The last few steps correct it, as in limited-memory BFGS (Nocedal, 1980).
"""

from collections import deque

import numpy as np

from core.base import Floats
from core.solvers.hessians import Hessians
from core.solvers.objective import Iterate, Penalty, flat
from core.solvers.systems import RidgeSystems

_MEMORY = 5


class QuasiNewton:
    def __init__(self, hessians: Hessians) -> None:
        self._hessians = hessians
        self._systems: RidgeSystems | None = None
        self._secants: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
        self._may_follow = hessians.are_estimates

    def follow(self, lead: "QuasiNewton") -> None:
        if self._may_follow:
            if self._systems is not lead._systems:
                self._hessians.count_afresh()
            self._systems, self._secants = lead._systems, lead._secants.copy()

    def step(self, at: Iterate, penalty: Penalty, tolerance: float, was_slow: bool) -> Floats:
        terms, outputs = at.theta.shape
        if self._systems is None or self._hessians.is_due(at.theta.size, was_slow):
            self._may_follow &= self._systems is None
            hessian = self._hessians.measure(at, np.arange(terms))
            weights = np.tile(2 * penalty.units**2, outputs)
            self._systems = RidgeSystems(hessian, weights, lasts=not self._hessians.are_estimates)
            self._secants.clear()
        if was_slow:
            self._systems.distrust_shortcut()
        # The secants are the loss's alone, so that they hold at any λ.
        secants = [(step, change + 2 * penalty.l2 * step) for step, change in self._secants]
        rest, shares = -penalty.gradient(at), []
        for step, change in reversed(secants):
            shares.append(np.vdot(step, rest) / np.vdot(step, change))
            rest = rest - shares[-1] * change
        strength = penalty.strength * (1 - penalty.l1_ratio)
        found = self._systems.solve(strength, flat(rest)).reshape(outputs, terms).T
        if outputs > 1:  # Softmax ignores what all classes share, where rounding would drift.
            found -= found.mean(axis=1, keepdims=True)
        for (step, change), share in zip(secants, reversed(shares), strict=True):
            found = found + (share - np.vdot(change, found) / np.vdot(step, change)) * step
        return found

    def learn(self, step: Floats, change: Floats) -> None:
        if self._hessians.can_correct(step, change):
            self._secants.append((step, change))
