"""Least squares and maximum likelihood, without the terms that would leave them undetermined."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.artifact.record import Convergence
from core.base import Ints, Notice
from core.errors import TrainingError
from core.families.classes import Categorical
from core.fitting.identification import absorbed, entangled
from core.fitting.optimum import Optimum
from core.solvers.least_squares import least_squares
from core.solvers.problem import Problem
from core.solvers.qr import Factor, factorise
from core.solvers.separation import separating
from core.terms.plan import Plan


def unpenalised(problem: Problem, plan: Plan) -> Optimum:
    moments, candidates, notices = problem.moments, problem.in_use.copy(), list[Notice]()
    for span, category in absorbed(plan, moments):
        words = (
            f"Dropped, as it never varies within a level of '{category}', which takes its effect"
        )
        terms = span.start + np.flatnonzero(candidates[span])
        notices += _term_notices("redundant_term", words, plan, terms)
        candidates[span] = False
    origins = [origin for term in plan.terms for origin in term.origins]
    grain = 2 * np.spacing(abs(moments.mean[:-1] + origins))
    factor = factorise(
        problem.chunks, moments, problem.intercept, grain, candidates, plan.dense_width
    )
    problem = replace(problem, in_use=factor.scaling.factor != 0)
    words = "Dropped, as earlier terms already say the same"
    notices += _term_notices(
        "redundant_term", words, plan, np.flatnonzero(candidates & ~problem.in_use)
    )
    unidentified = np.flatnonzero(entangled(plan, moments, factor, candidates))
    words = "No estimate is given, as it would depend on which redundant level was dropped"
    notices += _term_notices("unidentified_term", words, plan, unidentified)
    if problem.family.is_quadratic:
        optimum = _least_squares(problem, factor)
    else:
        optimum = _maximum_likelihood(replace(problem, factor=factor), plan)
    return replace(optimum, notices=(*notices, *optimum.notices), unidentified=tuple(unidentified))


def _least_squares(problem: Problem, factor: Factor) -> Optimum:
    moments = problem.moments
    beta, costs, optimality = least_squares(problem.chunks, moments, factor, problem.shape.rows)
    convergence = Convergence(
        method="qr" if factor.by_qr else "cholesky",
        converged=True,
        iterations=len(costs),
        cost=costs,
        optimality=optimality,
    )
    return Optimum(problem, beta[:, :1], convergence, factor=factor, remainders=beta[:, 1:])


def _term_notices(code: str, words: str, plan: Plan, places: Ints) -> tuple[Notice, ...]:
    by_column: dict[str | None, list[str]] = {}
    for place in places:
        by_column.setdefault(plan.regressors[place].column, []).append(
            f"'{plan.regressors[place].name}'"
        )
    return tuple(
        Notice(
            code=code,
            column=column,
            message=f"{words}: {', '.join(names[:10])}"
            + (f" and {len(names) - 10:,} more." if len(names) > 10 else "."),
        )
        for column, names in by_column.items()
    )


class _Suspect(NamedTuple):
    """Terms that may separate the rows. `ours` says what they are, if the caller did not ask."""

    column: str
    ours: str | None


def _maximum_likelihood(problem: Problem, plan: Plan) -> Optimum:
    notices: tuple[Notice, ...] = ()
    suspects, rows, reason = _suspects(plan), "rows of 0", "the best rate for some rows is 0"
    if isinstance(problem.family, Categorical):
        rows, reason = "classes", "for some rows the class is certain"
    while True:
        theta, costs, optimality, _ = problem.solver().minimise(problem.penalty(0.0))
        found = separating(problem.on_rows(problem.scaling), theta, suspects)
        ours = [suspect for suspect in found if suspect.ours]
        if not found:
            break
        if not ours:
            raise _separation_error([suspect.column for suspect in found], rows, reason)
        in_use = problem.in_use.copy()
        for suspect in ours:
            in_use[suspects[suspect] - 1] = False
            message = f"The {suspect.ours} of '{suspect.column}' separates the {rows}: dropped."
            notices += (Notice(code="separating_term", column=suspect.column, message=message),)
        problem = replace(problem, in_use=in_use)
    coefficients = problem.scaling.coefficients(theta)
    if problem.family.outputs > 1:
        coefficients -= coefficients[:, :1]  # The first class is the reference.
    convergence = Convergence(
        method="newton", converged=True, iterations=len(costs), cost=costs, optimality=optimality
    )
    return Optimum(problem, coefficients, convergence, notices=notices)


def _suspects(plan: Plan) -> dict[_Suspect, Ints]:
    places: dict[_Suspect, list[int]] = {}
    for term, span in plan.spans():
        for own, place in enumerate(range(span.start, span.stop)):
            suspect = _Suspect(plan.regressors[place].column or "", term.added_as(own))
            places.setdefault(suspect, []).append(place + 1)
    return {suspect: np.array(rows) for suspect, rows in places.items()}


def _separation_error(columns: list[str], rows: str, reason: str) -> TrainingError:
    named = ", ".join(f"'{column}'" for column in columns[:10])
    return TrainingError(
        "separation",
        f"The {rows} are separated by {named}: {reason}, so maximum likelihood has no finite "
        "answer. Leave 'lambda' out to get a finite model, or exclude the column if it leaks the "
        "target.",
        columns[0],
    )
