"""The optimum at one λ, and the path that leads to it."""

import numpy as np

from core.artifact.record import Convergence, Path, PathPoint
from core.base import Floats
from core.fitting import tuning
from core.fitting.optimum import Optimum
from core.settings import LambdaRule
from core.solvers.from_sums import FromMoments
from core.solvers.problem import Problem

_TERMS_ON_PATH = 20


def penalised(
    problem: Problem, strength: float, curve: list[tuning.Visit] | None = None
) -> Optimum:
    """From a cold start, so that asking for a chosen λ gives the very same model."""
    solver, penalty = problem.solver(), problem.penalty(strength)
    if not penalty.is_smooth:
        # Coming down from a strong penalty keeps the set of terms in play small.
        stronger = tuning.strengths(problem)[:: 10 if isinstance(problem.fit, FromMoments) else 3]
        for one in stronger[stronger > strength]:
            solver.minimise(problem.penalty(one), rough=True)
    theta, costs, optimality, _ = solver.minimise(penalty)
    smooth_method = "cholesky" if problem.family.is_quadratic else "newton"
    convergence = Convergence(
        method=("conjugate_gradient" if problem.shape.is_wide else smooth_method)
        if penalty.is_smooth
        else "coordinate_descent",
        converged=True,
        iterations=len(costs),
        cost=costs,
        optimality=optimality,
    )
    coefficients = problem.scaling.coefficients(theta)
    if problem.family.outputs > 1:
        coefficients[0] -= coefficients[0].mean()  # Softmax ignores a shift of every intercept.
    return Optimum(problem, coefficients, convergence, strength, curve)


def path_of(
    optimum: Optimum, names: list[str], unit_effects: Floats, rule: LambdaRule
) -> Path | None:
    """The fit to all rows at each λ that cross-validation tried. `names` are the coefficients'."""
    problem, curve = optimum.problem, optimum.curve
    if not curve:
        return None

    def standardised(coefficients: Floats) -> Floats:
        return (coefficients[1:] * unit_effects[:, None]).T.ravel()

    shown = np.argsort(-abs(standardised(optimum.coefficients)), kind="stable")[:_TERMS_ON_PATH]
    points, traces = [], []
    for strength, loss, error, theta in curve:
        terms = int(theta[1:].any(axis=1).sum())
        points.append(PathPoint(lambda_=strength, loss=loss, std_error=error, terms=terms))
        traces.append(standardised(problem.scaling.coefficients(theta))[shown])
    return Path(
        rule=rule,
        points=points,
        coefficients={
            names[i]: trace for i, trace in zip(shown, np.transpose(traces).tolist(), strict=True)
        },
    )
