"""Chooses λ by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from core.artifact.record import PathPoint
from core.base import Floats
from core.fitting.splits import Fold
from core.solvers.conjugate import commonest_terms
from core.solvers.newton import Newton
from core.solvers.objective import FromMoments
from core.solvers.problem import Problem
from core.solvers.quadratic import solve

_BEYOND = np.geomspace(0.3, 1e-5, 10)  # Past the grid's weak end, for when that is not enough.
_CLEARLY_WORSE = 1.01
_NO_L1 = 1e-3  # An L1 share below this hardly ever zeroes a term, so the path is a ridge's.
_STEP, _MOST_STEPS, _SMALLEST_FALL = 3.0, 14, 1e-4  # Of a walk downhill.
_WEAKEST_L1 = 1e-3  # Of the λ that removes every term. A weaker one prunes little, and slowly.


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


class Attempt(NamedTuple):
    point: PathPoint
    thetas: list[Floats]
    """Each fold's."""


class CrossValidation:
    """A solver for each fold, which starts a λ from where the last one left it."""

    def __init__(self, problem: Problem, folds: Sequence[Fold]) -> None:
        self.problem = problem
        self._solvers = [problem.solver(fold.training) for fold in folds]
        self._held_out = [problem.fit.on([fold.held_out]) for fold in folds]

    def at(self, strength: float) -> Attempt:
        penalty, held_out = self.problem.penalty(strength), self._held_out
        thetas = [solver.minimise(penalty, rough=True).theta for solver in self._solvers]
        losses = np.array([fit.value(theta) for fit, theta in zip(held_out, thetas, strict=True)])
        shares = np.array([fit.weight for fit in held_out]) / sum(fit.weight for fit in held_out)
        # A log link can send one far row's loss past all bounds. That λ has then lost.
        losses = np.fmin(losses, 1e300)
        error = np.hypot.reduce(
            np.sqrt(shares / max(len(losses) - 1, 1)) * (losses - shares @ losses), initial=0
        )
        return Attempt(PathPoint(lambda_=strength, loss=shares @ losses, std_error=error), thetas)

    def path(self, progress: Callable[[float], None]) -> list[PathPoint]:
        """The held-out loss at each λ, until it is plain that weaker ones will do no better.

        The loss can rise and then fall again: what lies between two correlated columns, or in a
        column of small numbers, comes in late. So the path ends only when nothing is held back.
        """
        problem, solver = self.problem, self._solvers[-1]
        grid, curve = strengths(problem), []
        for strength in [*grid.tolist(), *(grid[-1] * _BEYOND).tolist()]:
            curve.append(self.at(strength).point)
            progress(min(len(curve) / len(grid), 1))
            may_end = len(curve) >= len(grid) or _is_past_the_best(curve, problem, solver)
            if may_end and not _holds_something_back(problem, solver):
                break
        return curve

    def downhill(self, near: float | None, each_step: Callable[[], None]) -> Attempt:
        """Far cheaper than the path: to weaker λs while the loss falls, else to stronger ones."""
        weakest, start = 0.0, _STEP / float(self.problem.moments.weight)
        if self.problem.l1_ratio:
            strongest = float(strengths(self.problem)[0])
            weakest, start = strongest * _WEAKEST_L1, strongest / _STEP**2
        each_step()
        best = first = self.at(near or start)
        for factor in (1 / _STEP, _STEP):
            for _ in range(_MOST_STEPS):
                if (strength := best.point.lambda_ * factor) <= weakest:
                    break
                each_step()
                attempt = self.at(strength)
                if not attempt.point.loss < best.point.loss * (1 - _SMALLEST_FALL):
                    break
                best = attempt
            if best is not first:
                break
        return best


def _is_past_the_best(curve: list[PathPoint], problem: Problem, solver: Newton) -> bool:
    best, last = min(curve, key=lambda point: point.loss), curve[-1]
    if last.loss > _CLEARLY_WORSE * best.loss:
        # At the very top, the loss may rise a little before the useful terms come in.
        return last.lambda_ * (30 if best is curve[0] else 4) < best.lambda_
    # A flat stretch says nothing while the penalty still keeps most terms out.
    is_loose = problem.penalty(last.lambda_).l2.max() < problem.size.curvature
    is_loose &= 2 * np.count_nonzero(solver.theta) > solver.theta.size
    earlier = [point.loss for point in curve if point.lambda_ > 8 * last.lambda_]
    return bool(is_loose and min(earlier, default=np.inf) < best.loss * (1 + 1e-5))


def _holds_something_back(problem: Problem, solver: Newton) -> bool:
    """Whether freeing the commonest terms would gain more than fitting noise does, as AIC asks."""
    everything = np.arange(len(solver.theta))
    terms = (
        commonest_terms(problem.units, problem.family.outputs)
        if problem.shape.is_wide
        else everything
    )
    gradient = solver.gradient[terms].T.ravel()
    gain = gradient @ solve(solver.fit.hessian(solver.theta, terms), gradient) / 2
    rows = problem.shape.rows * solver.fit.weight / problem.moments.weight
    noise = 2 * solver.value if problem.family.has_dispersion else 1.0
    return bool(gain > max(len(gradient) * noise / rows, 1e-14 * problem.size.cost))


def choose(curve: list[PathPoint], rule: str | None) -> float:
    best = min(curve, key=lambda point: point.loss)
    if rule == "one_standard_error":
        return next(point.lambda_ for point in curve if point.loss <= best.loss + best.std_error)
    return best.lambda_


def walk(problem: Problem, path: Sequence[float]) -> Iterator[Floats]:
    """θ on all rows, at each λ of a path."""
    solver = problem.solver()
    return (solver.minimise(problem.penalty(one), rough=True).theta for one in path)
