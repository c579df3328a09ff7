"""Chooses λ by cross-validation, walking every fold down one path from strong to weak."""

from collections.abc import Callable, Iterator, Sequence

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


def strengths(problem: Problem) -> Floats:
    """From a λ that leaves nothing of the terms to one that hardly touches them."""
    fine = isinstance(problem.fit, FromMoments)
    units = problem.units[1:][problem.units[1:] > 0]
    if not len(units):
        return np.ones(1)
    # Unstandardised terms feel a given λ differently, so the path must span them all.
    if problem.l1_ratio < _NO_L1:
        top = float(100 / units.min() ** 2)
        bottom = float(min(1e-8 / np.quantile(units, 0.1) ** 2, 1e-3 / units.max() ** 2))
        return np.geomspace(top, bottom, round(np.log10(top / bottom) * (8 if fine else 3)) + 1)
    pull = abs(problem.fit.measure(problem.start)[1][1:]).max(axis=1)[problem.units[1:] > 0]
    top = (pull / units).max() / problem.l1_ratio or 1.0
    bottom = 1e-5 * min(top, (pull.max() or 1.0) / units.max())
    if problem.l1_ratio < 1:
        bottom = min(bottom, 1e-5 / units.max() ** 2)
    return np.geomspace(top, bottom, 100 if fine else round(np.log10(top / bottom) * 5) + 1)


def cross_validate(
    problem: Problem, folds: Sequence[Fold], progress: Callable[[float], None]
) -> list[PathPoint]:
    """The held-out loss at each λ, until it is plain that weaker ones will do no better.

    The loss can rise and then fall again: what lies between two correlated columns, or in a column
    of small numbers, comes in late. So the path ends only when nothing real is still held back.
    """
    grid, curve = strengths(problem), []
    solvers = [problem.solver(fold.training) for fold in folds]
    path = [*grid.tolist(), *(grid[-1] * _BEYOND).tolist()]
    for point in held_out_losses(problem, folds, solvers, path):
        curve.append(point)
        progress(min(len(curve) / len(grid), 1))
        may_end = len(curve) >= len(grid) or _is_past_the_best(curve, problem, solvers[-1])
        if may_end and not _holds_something_back(problem, solvers[-1]):
            break
    return curve


def held_out_losses(
    problem: Problem, folds: Sequence[Fold], solvers: Sequence[Newton], path: Sequence[float]
) -> Iterator[PathPoint]:
    held_out = [problem.fit.on([fold.held_out]) for fold in folds]
    shares = np.array([fit.weight for fit in held_out]) / sum(fit.weight for fit in held_out)
    for strength in path:
        penalty = problem.penalty(strength)
        thetas = [solver.minimise(penalty, rough=True).theta for solver in solvers]
        losses = np.array([fit.value(theta) for fit, theta in zip(held_out, thetas, strict=True)])
        variance = shares @ (losses - shares @ losses) ** 2 / max(len(folds) - 1, 1)
        yield PathPoint(lambda_=strength, loss=shares @ losses, std_error=np.sqrt(variance))


def _is_past_the_best(curve: list[PathPoint], problem: Problem, solver: Newton) -> bool:
    best, last = min(curve, key=lambda point: point.loss), curve[-1]
    if last.loss > _CLEARLY_WORSE * best.loss:
        # At the very top, the loss may rise a little before the useful terms come in.
        return last.lambda_ * (30 if best is curve[0] else 4) < best.lambda_
    # A flat stretch says nothing while the penalty still keeps most terms out.
    is_loose = problem.penalty(last.lambda_).l2.max() < 1
    is_loose &= 2 * np.count_nonzero(solver.theta) > solver.theta.size
    earlier = [point.loss for point in curve if point.lambda_ > 8 * last.lambda_]
    return bool(is_loose and min(earlier, default=np.inf) < best.loss * (1 + 1e-5))


def _holds_something_back(problem: Problem, solver: Newton) -> bool:
    """Whether freeing the commonest terms would gain more than fitting noise does, as AIC asks."""
    everything = np.arange(len(solver.theta))
    terms = (
        commonest_terms(problem.units, problem.loss.outputs)
        if problem.shape.is_wide
        else everything
    )
    gradient = solver.gradient[terms].T.ravel()
    gain = gradient @ solve(solver.fit.hessian(solver.theta, terms), gradient) / 2
    rows = problem.shape.rows * solver.fit.weight / problem.moments.weight
    noise = 2 * solver.value if problem.loss.is_quadratic else 1.0
    return bool(gain > max(len(gradient) * noise / rows, 1e-14 * problem.unit**2))


def choose(curve: list[PathPoint], rule: str | None) -> float:
    best = min(curve, key=lambda point: point.loss)
    if rule == "one_standard_error":
        return next(point.lambda_ for point in curve if point.loss <= best.loss + best.std_error)
    return best.lambda_


def walk(problem: Problem, path: Sequence[float]) -> Iterator[Floats]:
    """θ on all rows, at each λ of a path."""
    solver = problem.solver()
    return (solver.minimise(problem.penalty(one), rough=True).theta for one in path)
