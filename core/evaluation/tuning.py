"""Chooses λ by cross-validation, walking every fold down one path from strong to weak."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core.data import Floats
from core.evaluation.splits import Fold
from core.models.record import PathPoint
from core.solvers.objective import FromMoments
from core.solvers.problem import Problem

_CLEARLY_WORSE = 1.01


def strengths(problem: Problem) -> Floats:
    """From a λ that leaves nothing of the terms to one that hardly touches them."""
    fine = isinstance(problem.fit, FromMoments)
    units = problem.units[1:][problem.units[1:] > 0]
    if not len(units):
        return np.ones(1)
    # Unstandardised terms feel a given λ differently, so the path must span them all.
    if problem.l1_ratio < 1e-3:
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
    """The held-out loss at each λ, until it is plain that weaker ones will do no better."""
    fine = isinstance(problem.fit, FromMoments)
    solvers = [problem.solver(fold.training) for fold in folds]
    held_out = [problem.fit.on([fold.held_out]) for fold in folds]
    weights = [fit.weight for fit in held_out]
    grid, curve = strengths(problem), []
    for strength in grid.tolist():
        penalty = problem.penalty(strength)
        thetas = (solver.minimise(penalty, rough=True).theta for solver in solvers)
        losses = np.array([fit.value(theta) for fit, theta in zip(held_out, thetas, strict=True)])
        mean = np.average(losses, weights=weights)
        variance = np.average((losses - mean) ** 2, weights=weights) / max(len(folds) - 1, 1)
        curve.append(PathPoint(lambda_=strength, loss=mean, std_error=np.sqrt(variance)))
        progress(len(curve) / len(grid))
        if _is_past_the_best(curve) or (not fine and _has_levelled_off(curve)):
            break
    return curve


def _is_past_the_best(curve: list[PathPoint]) -> bool:
    best, last = min(curve, key=lambda point: point.loss), curve[-1]
    # At the very top, the loss may rise a little before the useful terms come in.
    span = 30 if best is curve[0] else 4
    return last.loss > _CLEARLY_WORSE * best.loss and last.lambda_ * span < best.lambda_


def _has_levelled_off(curve: list[PathPoint]) -> bool:
    losses = [point.loss for point in curve]
    has_fallen = min(losses) * _CLEARLY_WORSE < losses[0]
    return has_fallen and len(losses) > 5 and min(losses[:-5]) < min(losses[-5:]) * (1 + 1e-5)


def choose(curve: list[PathPoint], rule: str | None) -> float:
    best = min(curve, key=lambda point: point.loss)
    if rule == "one_standard_error":
        return next(point.lambda_ for point in curve if point.loss <= best.loss + best.std_error)
    return best.lambda_


def walk(problem: Problem, path: Sequence[float]) -> Iterator[Floats]:
    """θ on all rows, at each λ of a path."""
    solver = problem.solver()
    return (solver.minimise(problem.penalty(one), rough=True).theta for one in path)
