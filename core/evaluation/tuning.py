"""Chooses λ by cross-validation, walking every fold down one path from strong to weak."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core.data import Floats
from core.evaluation.splits import Fold
from core.models.record import PathPoint
from core.solvers.objective import FromMoments
from core.solvers.problem import Problem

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
    """The held-out loss at each λ, until it is plain that weaker ones will do no better."""
    grid, curve = strengths(problem), []
    in_play = _where_every_number_is_in_play(problem, grid[0])
    for point in held_out_losses(problem, folds, grid.tolist()):
        curve.append(point)
        progress(len(curve) / len(grid))
        if point.lambda_ < in_play and _is_past_the_best(curve, problem):
            break
    return curve


def held_out_losses(
    problem: Problem, folds: Sequence[Fold], path: Sequence[float]
) -> Iterator[PathPoint]:
    solvers = [problem.solver(fold.training) for fold in folds]
    held_out = [problem.fit.on([fold.held_out]) for fold in folds]
    shares = np.array([fit.weight for fit in held_out]) / sum(fit.weight for fit in held_out)
    for strength in path:
        penalty = problem.penalty(strength)
        thetas = [solver.minimise(penalty, rough=True).theta for solver in solvers]
        losses = np.array([fit.value(theta) for fit, theta in zip(held_out, thetas, strict=True)])
        variance = shares @ (losses - shares @ losses) ** 2 / max(len(folds) - 1, 1)
        yield PathPoint(
            lambda_=strength,
            loss=shares @ losses,
            std_error=np.sqrt(variance),
            terms=np.count_nonzero(thetas[0][1:].any(axis=1)),
        )


def _where_every_number_is_in_play(problem: Problem, top: float) -> float:
    """Unstandardised, a column of small numbers has no say until λ is small too."""
    numeric = problem.units[1 : 1 + problem.shape.dense_terms].max(initial=0) or 1.0
    spread = numeric / problem.units[problem.units > 0].min(initial=numeric)
    return float(top / (1_000 * spread**2 if problem.l1_ratio < _NO_L1 else 10 * spread))


def _is_past_the_best(curve: list[PathPoint], problem: Problem) -> bool:
    best, last = min(curve, key=lambda point: point.loss), curve[-1]
    if last.loss > _CLEARLY_WORSE * best.loss:
        # At the very top, the loss may rise a little before the useful terms come in.
        return last.lambda_ * (30 if best is curve[0] else 4) < best.lambda_
    # A flat stretch says nothing while the penalty still holds most terms back.
    if problem.l1_ratio < _NO_L1:
        is_loose = last.lambda_ * problem.units.max() ** 2 < 1
    else:
        is_loose = 2 * (last.terms or 0) > problem.shape.terms
    earlier = [point.loss for point in curve if point.lambda_ > 8 * last.lambda_]
    return bool(is_loose and min(earlier, default=np.inf) < best.loss * (1 + 1e-5))


def choose(curve: list[PathPoint], rule: str | None) -> float:
    best = min(curve, key=lambda point: point.loss)
    if rule == "one_standard_error":
        return next(point.lambda_ for point in curve if point.loss <= best.loss + best.std_error)
    return best.lambda_


def walk(problem: Problem, path: Sequence[float]) -> Iterator[Floats]:
    """θ on all rows, at each λ of a path."""
    solver = problem.solver()
    return (solver.minimise(problem.penalty(one), rough=True).theta for one in path)
