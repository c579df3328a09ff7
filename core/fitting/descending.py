"""Refits by gradient descent, and measures the result against the exact optimum."""

from dataclasses import replace

import numpy as np

from core.artifact.record import Convergence
from core.base import Notice
from core.execution.passes import Runner
from core.fitting.optimum import Optimum
from core.settings import Settings
from core.solvers.descent import Descent, Goal, Regime


def descend(exact: Optimum, settings: Settings, runner: Runner) -> Optimum:
    problem, standardized = exact.problem, bool(settings.standardize)
    regime = Regime(
        str(settings.solver),
        settings.learning_rate,
        settings.max_epochs,
        settings.batch_size,
        settings.tolerance,
        settings.seed,
        standardized,
    )
    stated = problem.stated(centred=standardized)
    penalty = problem.stated_penalty(exact.strength)
    descent = Descent(problem.on_rows(stated), penalty, regime, problem.shape.rows)
    rate = settings.learning_rate or descent.safe_rate()
    best = stated.theta(exact.coefficients)
    optimal = descent.cost(best)
    goal = Goal(optimal, descent.fit.value(problem.start), problem.size.gradient)
    with np.errstate(over="ignore", invalid="ignore"):
        solution, regime = descent.run(rate, goal, lambda done: runner.progress("descending", done))
    theta, costs, optimality, converged = solution
    if problem.family.outputs > 1 and not settings.penalised:
        theta = theta - theta[:, :1]
    convergence = Convergence.model_validate(
        {
            "method": settings.solver,
            "converged": converged,
            "iterations": len(costs),
            "cost": costs,
            "optimality": optimality,
            "optimal_cost": optimal,
            "distance": np.linalg.norm(theta - best),
        }
    )
    notices = exact.notices
    if not converged:
        message = (
            f"Descent stopped at 'max_epochs' with a cost of {costs[-1]:.6g}; the optimum is "
            f"{optimal:.6g}. Raise 'max_epochs' or leave it out."
        )
        notices += (Notice(code="not_converged", message=message),)
    return replace(
        exact,
        coefficients=stated.coefficients(theta),
        convergence=convergence,
        remainders=None,
        notices=notices,
        regime=regime,
    )
