"""Chooses λ by cross-validation."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from core.base import Floats
from core.fitting.splits import Fold
from core.solvers.conjugate import commonest_terms
from core.solvers.from_sums import FromMoments
from core.solvers.newton import Newton
from core.solvers.objective import flat
from core.solvers.problem import Problem
from core.solvers.systems import solve

_BEYOND = np.geomspace(0.3, 1e-5, 10)  # Past the grid's weak end, for when that is not enough.
_CLEARLY_WORSE = 1.01
_NO_L1 = 1e-3  # An L1 share below this hardly ever zeroes a term, so the path is a ridge's.


class Visit(NamedTuple):
    lambda_: float
    loss: float
    """On held-out rows."""
    std_error: float
    theta: Floats
    """Of all the rows."""


def strengths(problem: Problem) -> Floats:
    """From a λ that leaves nothing of the terms to one that hardly touches them."""
    fine = isinstance(problem.fit, FromMoments)
    units = problem.units[1:][problem.units[1:] > 0]
    if not len(units):
        return np.ones(1)
    # Unstandardised terms feel a given λ differently, so the path must span them all.
    curvature = problem.size.curvature
    if problem.l1_ratio < _NO_L1:
        top = float(100 / units.min() ** 2)
        bottom = float(min(1e-8 / np.quantile(units, 0.1) ** 2, 1e-3 / units.max() ** 2))
        count = round(np.log10(top / bottom) * (8 if fine else 3)) + 1
        return curvature * np.geomspace(top, bottom, count)
    pull = abs(problem.fit.measure(problem.start)[1][1:]).max(axis=1)[problem.units[1:] > 0]
    top = (pull / units).max() / problem.l1_ratio or 1.0
    bottom = 1e-5 * min(top, (pull.max() or 1.0) / units.max())
    if problem.l1_ratio < 1:
        bottom = min(bottom, 1e-5 * curvature / units.max() ** 2)
    return np.geomspace(top, bottom, 100 if fine else round(np.log10(top / bottom) * 5) + 1)


class CrossValidation:
    """A solver for all the rows and one for each fold. Each starts a λ where the last one ended."""

    def __init__(self, problem: Problem, folds: Sequence[Fold]) -> None:
        self.problem, self._lead = problem, problem.solver()
        self._solvers = [problem.solver(fold.training) for fold in folds]
        self._held_out = [problem.fit.on([fold.held_out]) for fold in folds]
        weights = np.array([fit.weight for fit in self._held_out])
        self._shares = weights / weights.sum()

    def at(self, strength: float) -> Visit:
        penalty, losses = self.problem.penalty(strength), np.empty(len(self._solvers))
        theta = self._lead.minimise(penalty, rough=True).theta
        for fold, (solver, held_out) in enumerate(zip(self._solvers, self._held_out, strict=True)):
            solver.follow(self._lead)
            losses[fold] = held_out.value(solver.minimise(penalty, rough=True).theta)
        # A log link can send one far row's loss past all bounds. That λ has then lost.
        losses, shares = np.fmin(losses, 1e300), self._shares
        error = np.hypot.reduce(
            np.sqrt(shares / max(len(losses) - 1, 1)) * (losses - shares @ losses), initial=0
        )
        return Visit(strength, float(shares @ losses), float(error), theta)

    def path(self, progress: Callable[[float], None]) -> list[Visit]:
        """Visits each λ, until it is plain that weaker ones will do no better.

        The loss can rise and then fall again: what lies between two correlated columns, or in a
        column of small numbers, comes in late. So the path ends only when nothing is held back.
        """
        problem, solver = self.problem, self._solvers[-1]
        grid, curve = strengths(problem), []
        for strength in [*grid.tolist(), *(grid[-1] * _BEYOND).tolist()]:
            curve.append(self.at(strength))
            progress(min(len(curve) / len(grid), 1))
            may_end = len(curve) >= len(grid) or _is_past_the_best(curve, problem, solver)
            if may_end and not _holds_something_back(problem, solver):
                break
        return curve


def _is_past_the_best(curve: list[Visit], problem: Problem, solver: Newton) -> bool:
    best, last = min(curve, key=lambda point: point.loss), curve[-1]
    if last.loss > _CLEARLY_WORSE * best.loss:
        # At the very top, the loss may rise a little before the useful terms come in.
        return last.lambda_ * (30 if best is curve[0] else 4) < best.lambda_
    # A flat stretch says nothing while the penalty still keeps most terms out.
    is_loose = problem.penalty(last.lambda_).l2.max() < problem.size.curvature
    is_loose &= 2 * np.count_nonzero(solver.at.theta) > solver.at.theta.size
    earlier = [point.loss for point in curve if point.lambda_ > 8 * last.lambda_]
    return bool(is_loose and min(earlier, default=np.inf) < best.loss * (1 + 1e-5))


def _holds_something_back(problem: Problem, solver: Newton) -> bool:
    """Whether freeing the commonest terms would gain more than fitting noise does, as AIC asks."""
    everything = np.arange(len(solver.at.theta))
    terms = (
        commonest_terms(problem.units, problem.family.outputs)
        if problem.shape.is_wide
        else everything
    )
    gradient = flat(solver.at.gradient[terms])
    gain = gradient @ solve(solver.fit.hessian(solver.at.theta, terms), gradient) / 2
    rows = problem.shape.rows * solver.fit.weight / problem.moments.weight
    noise = 2 * solver.at.value if problem.family.has_dispersion else 1.0
    return bool(gain > max(len(gradient) * noise / rows, 1e-14 * problem.size.cost))


def choose(curve: list[Visit], rule: str | None) -> float:
    best = min(curve, key=lambda point: point.loss)
    if rule == "one_standard_error":
        return next(point.lambda_ for point in curve if point.loss <= best.loss + best.std_error)
    return best.lambda_
