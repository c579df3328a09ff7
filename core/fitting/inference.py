"""Standard errors, tests and intervals of an unpenalised fit, in the columns' own units.

Every covariance here is held as a root: an array (outputs, 1 + terms, k) whose product with its own
transpose is the covariance. Roots keep the digits that squaring would lose.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse, special

from core.artifact.coefficients import Tests, coefficient_table
from core.artifact.record import Coefficient, Findings, Inference
from core.base import Bools, Floats, figure
from core.design.moments import Moments
from core.families.classes import Categorical
from core.families.family import Family
from core.families.links import ARRAYS
from core.fitting.frame import ModelFrame
from core.fitting.optimum import Optimum
from core.fitting.sandwich import Covariance, Sandwich, errors_of
from core.scoring.predictor import Uncertainty
from core.terms.plan import Plan
from core.terms.term import INTERCEPT

_UPPER_TAIL = 0.975

Shares: TypeAlias = dict[tuple[int, int], Fraction]


def unit_effects(moments: Moments, family: Family) -> Floats:
    """Each regressor's standard deviation, over the target's in least squares."""
    deviations = np.sqrt(moments.variance)
    of_target = deviations[-1] if family.is_quadratic else 1.0
    return np.asarray(deviations[:-1] / (of_target or 1.0))


def infer(
    frame: ModelFrame, optimum: Optimum, has_sampling_weights: bool
) -> tuple[Findings, Uncertainty | None]:
    problem, family = optimum.problem, optimum.problem.family
    in_use = np.append(problem.intercept, problem.in_use)
    count = int(in_use.sum()) * max(family.outputs - 1, 1)
    rows, is_scaled = frame.observations, frame.estimates_dispersion
    freedom, inference, uncertainty = rows - count, None, None
    unknown = np.full((family.outputs, len(in_use), 1), np.nan)
    shares = _own_units(frame.plan)
    to_own_units = sparse.csr_array(
        ([*map(float, shares.values())], np.transpose([*shares])), shape=(len(in_use),) * 2
    )
    errors, white = Covariance(unknown, np.nan), unknown[..., 0]
    if optimum.convergence.converged and count and (freedom > 0 or not is_scaled):
        if family.is_quadratic:
            inference, root = _f_test(optimum, rows, count), _regression_root(optimum)
            sigma, sandwich = inference.residual_std or 0.0, Sandwich(frame, optimum, root)
            uncertainty = Uncertainty(root=root[0], sigma=sigma, degrees_of_freedom=freedom)
            errors = Covariance(root * sigma, freedom)
            white = sandwich.white_errors(to_own_units) * np.sqrt(rows / freedom)
        else:
            inference = _likelihood_ratio_test(optimum, rows, count, is_scaled)
            root = _likelihood_root(optimum, in_use, expected=family.has_dispersion)
            observed = _likelihood_root(optimum, in_use, False) if family.has_dispersion else root
            sandwich = Sandwich(frame, optimum, observed)
            sigma = np.sqrt(inference.dispersion or 0.0) if is_scaled else 1.0
            errors = Covariance(root * sigma, freedom=np.inf)  # Which makes t into z.
            white = sandwich.white_errors(to_own_units)
        if frame.data.clusters is not None:
            errors = sandwich.by_cluster(count)
            inference = _wald_test(inference, optimum, errors)
        elif has_sampling_weights:
            errors = Covariance(sandwich.by_row(jackknife=True), errors.freedom, errors.root)
            inference = _wald_test(inference, optimum, errors)
        if frame.class_weights is not None:
            inference = None  # Weighing a class up adds no evidence: its likelihood tests nothing.
    is_otherwise_robust = frame.data.clusters is not None or has_sampling_weights
    goes_by_white = frame.class_weights is not None and not is_otherwise_robust
    std_errors = white if goes_by_white else errors_of(errors.root, to_own_units)
    if errors.floor is not None:
        std_errors = np.maximum(std_errors, errors_of(errors.floor, to_own_units))
    findings = Findings(
        convergence=optimum.convergence,
        parameters=count,
        coefficients=_coefficients(
            frame, optimum, in_use, shares, np.array([std_errors, white]), errors.freedom
        ),
        inference=inference,
    )
    return findings, uncertainty


def _regression_root(optimum: Optimum) -> Floats:
    """Of (XᵀWX)⁻¹."""
    factor = optimum.factor
    assert factor is not None
    size = len(factor.kept)
    root = np.zeros((1 + len(factor.scaling.factor), 1 + size))
    root[0, 0] = 1
    root[1 + factor.kept, 1:] = linalg.lapack.dtrtri(factor.triangle)[0] if size else 0
    return factor.scaling.coefficients(root / np.sqrt(optimum.problem.moments.weight))[None]


def _likelihood_root(optimum: Optimum, in_use: Bools, expected: bool) -> Floats:
    """Of the inverse information. With many classes, the first is the reference and has none."""
    problem, outputs = optimum.problem, optimum.problem.family.outputs
    theta = problem.scaling.theta(optimum.coefficients)
    free = np.tile(in_use, (outputs, 1))
    if outputs > 1:
        free[0] = False
    chosen = np.flatnonzero(free)
    fit = replace(problem.on_rows(problem.scaling), expected=expected)
    information = fit.hessian(theta, np.arange(len(theta)))[np.ix_(chosen, chosen)]
    values, vectors = linalg.eigh(information * problem.moments.weight)
    root = np.zeros((outputs, len(theta), len(chosen)))
    root[free] = vectors / np.sqrt(np.maximum(values, 1e-16 * values.max()))
    return np.stack([*map(problem.scaling.coefficients, root)])


def _wald_test(classical: Inference, optimum: Optimum, robust: Covariance) -> Inference:
    """Of all terms at once, by a robust covariance. It has none if that has too low a rank."""
    estimates = optimum.coefficients[1:].T.ravel()
    root = robust.root[:, 1:].reshape(len(estimates), -1) if len(estimates) else np.empty((0, 1))
    errors = np.linalg.norm(root, axis=1)
    tested, statistic = errors > 0, np.nan
    if 0 < (count := int(tested.sum())) <= robust.freedom:
        scaled = root[tested] / errors[tested, None]
        distance, _, rank, _ = np.linalg.lstsq(scaled, estimates[tested] / errors[tested], 1e-7)
        statistic = distance @ distance / count if rank == count else np.nan
    # Hotelling's correction, without which many terms on few clusters would look significant.
    freedom = min(robust.freedom, 1e9)
    p_value = special.fdtrc(count, freedom - count + 1, statistic * (1 - (count - 1) / freedom))
    test = {"f_statistic": figure(statistic), "likelihood_ratio": None, "p_value": figure(p_value)}
    return classical.model_copy(update=test)


@np.errstate(divide="ignore", invalid="ignore")
def _f_test(optimum: Optimum, rows: float, count: int) -> Inference:
    cost, (gain, tested) = optimum.convergence.cost[-1], _gain(optimum, count)
    f = gain / tested / np.divide(cost, rows - count)
    return _inference(
        rows,
        count,
        log_likelihood=-rows / 2 * (np.log(4 * np.pi * cost) + 1),
        p_value=special.fdtrc(tested, rows - count, f),
        residual_std=np.sqrt(2 * cost * rows / (rows - count)),
        f_statistic=f,
    )


@np.errstate(all="ignore")
def _likelihood_ratio_test(optimum: Optimum, rows: float, count: int, is_scaled: bool) -> Inference:
    problem, coefficients = optimum.problem, optimum.coefficients
    family, (gain, tested) = problem.family, _gain(optimum, count)

    def total(of_rows: Callable[[Floats, Floats], Floats]) -> float:
        summed = problem.chunks.reduce(lambda c: c.weight @ of_rows(c.scores(coefficients), c.y))
        return float(summed * rows / problem.moments.weight)

    def squared_error(scores: Floats, y: Floats) -> Floats:
        return family.pearson(y, family.link.inverse(scores[:, 0], ARRAYS)) ** 2

    dispersion = total(squared_error) / (rows - count) if is_scaled else 1.0
    ratio, deviance = 2 * rows * gain / dispersion, 2 * rows * optimum.convergence.cost[-1]
    of_rates = {"deviance": deviance, "dispersion": dispersion}
    return _inference(
        rows,
        count,
        log_likelihood=total(partial(family.log_density, dispersion=np.float64(dispersion))),
        p_value=special.chdtrc(tested or np.nan, ratio),
        likelihood_ratio=ratio,
        **({} if isinstance(family, Categorical) else of_rates),
    )


def _gain(optimum: Optimum, count: int) -> tuple[np.float64, int]:
    """How far the terms bring the mean loss down, and with how many coefficients."""
    problem = optimum.problem
    gain = np.float64(max(problem.fit.value(problem.start) - optimum.convergence.cost[-1], 0))
    return gain, count - problem.intercept * max(problem.family.outputs - 1, 1)


def _inference(rows: float, count: int, **figures: float) -> Inference:
    misfit = -2 * figures["log_likelihood"]
    figures |= {"aic": misfit + 2 * count, "bic": misfit + count * np.log(rows)}
    known = {name: figure(value) for name, value in figures.items()}
    return Inference(degrees_of_freedom=rows - count, **known)


@np.errstate(all="ignore")
def _coefficients(
    frame: ModelFrame,
    optimum: Optimum,
    in_use: Bools,
    shares: Shares,
    errors: Floats,
    freedom: float,
) -> list[Coefficient]:
    """`errors` holds those that the tests go by, and then White's."""
    plan, problem, family = frame.plan, optimum.problem, optimum.problem.family
    estimates = np.column_stack(
        [_exact_estimates(optimum, k, shares) for k in range(family.outputs)]
    )
    estimates[~in_use[:, None] & (estimates == 0)] = np.nan
    estimates[[1 + place for place in optimum.unidentified]] = np.nan
    if family.outputs > 1:
        errors[:, 0] = np.nan  # The first class is the reference.
    std_error, robust = np.where(np.isnan(estimates), np.nan, errors.transpose(0, 2, 1))
    if (cluster := frame.data.settings.cluster) is not None:
        # A cluster's own level rests on that one cluster, whose errors sum to 0.
        levels = frame.plan.categories.keys() & {cluster}
        std_error[[False, *(one.column in levels for one in plan.regressors)]] = np.nan
    statistic = estimates / std_error
    reach = special.stdtrit(freedom, _UPPER_TAIL) * std_error
    tests = Tests(
        std_error,
        robust,
        statistic,
        p_value=2 * special.stdtr(freedom, -abs(statistic)),
        low=estimates - reach,
        high=estimates + reach,
    )
    effects = unit_effects(_own_moments(frame, optimum), family)
    return coefficient_table(plan, frame.data.target, problem.intercept, estimates, effects, tests)


def _own_units(plan: Plan) -> Shares:
    """How much of each fitted coefficient goes to each regressor in the columns' own units."""
    regressors = [INTERCEPT, *plan.regressors]
    places = {regressor: place for place, regressor in enumerate(regressors)}
    expansions = [{INTERCEPT: Fraction(1)}, *(x for term in plan.terms for x in term.expansions())]
    return {
        # A level called "(missing)" has the name of another regressor, but its own place.
        (source if regressor == regressors[source] else places[regressor], source): share
        for source, expansion in enumerate(expansions)
        for regressor, share in expansion.items()
    }


def _exact_estimates(optimum: Optimum, output: int, shares: Shares) -> Floats:
    """Expanding powers of (x − origin) cancels many digits, so it is done in rational numbers."""
    fitted = [*map(Fraction, optimum.coefficients[:, output].tolist())]
    if optimum.remainders is not None:
        fitted = [a + Fraction(b) for a, b in zip(fitted, optimum.remainders[:, 0], strict=True)]
    sums = [Fraction(0)] * len(fitted)
    for (place, source), share in shares.items():
        sums[place] += share * fitted[source]
    return np.array([*map(float, sums)])


def _own_moments(frame: ModelFrame, optimum: Optimum) -> Moments:
    """An origin changes the spread of powers and products, so those are measured again."""
    if all(term.from_zero is term for term in frame.plan.terms):
        return optimum.problem.moments
    from_zero = frame.plan.with_terms(term.from_zero for term in frame.plan.terms)
    return replace(frame, plan=from_zero).chunks().reduce(partial(Moments.of, full=False))
