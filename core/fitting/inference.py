"""Standard errors, tests and intervals of an unpenalised fit, in the columns' own units.

Every covariance here is held as a root: an array (outputs, 1 + terms, k) whose product with its own
transpose is the covariance. Roots keep the digits that squaring would lose.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy import linalg, sparse, special

from core.artifact.record import Coefficient, Findings, Inference
from core.base import Bools, Floats, figure
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.fitting.frame import ModelFrame
from core.fitting.optimum import Optimum
from core.scoring.predictor import Uncertainty
from core.solvers.losses import Loss
from core.terms.levels import Slopes
from core.terms.numeric import Numeric, Product
from core.terms.plan import Encoder, Plan
from core.terms.term import INTERCEPT

_UPPER_TAIL = 0.975


def unit_effects(moments: Moments, loss: Loss) -> Floats:
    """Each term's standard deviation, over the target's in a regression."""
    deviations = np.sqrt(moments.variance)
    of_target = deviations[-1] if loss.is_quadratic else 1.0
    return np.asarray(deviations[:-1] / (of_target or 1.0))


def infer(frame: ModelFrame, optimum: Optimum) -> tuple[Findings, Uncertainty | None]:
    problem = optimum.problem
    in_use = np.append(problem.intercept, problem.in_use)
    count = int(in_use.sum()) * max(problem.loss.outputs - 1, 1)
    weight = problem.moments.weight
    rows = weight if frame.weights_are_counts else frame.rows
    freedom, regresses = rows - count, problem.loss.is_quadratic
    inference = uncertainty = None
    roots = np.full((2, problem.loss.outputs, len(in_use), 1), np.nan)
    if optimum.convergence.converged and count and (freedom > 0 or not regresses):
        inference = _whole_fit(optimum, rows, count)
        root = _regression_root(optimum) if regresses else _likelihood_root(optimum, in_use)
        root, robust = root * np.sqrt(weight / rows), _sandwich_root(frame, optimum, root)
        if regresses:
            sigma = inference.residual_std or 0.0
            uncertainty = Uncertainty(root=root[0], sigma=sigma, degrees_of_freedom=freedom)
            root, robust = root * sigma, robust * np.sqrt(rows / freedom)
        elif frame.class_weights is not None:
            # Weighing a class up adds no evidence, so the weighted likelihood tests nothing.
            root, inference = robust, None
        roots = np.stack([root, robust])
    findings = Findings(
        convergence=optimum.convergence,
        parameters=count,
        coefficients=[
            *_coefficients(frame, optimum, in_use, roots, freedom if regresses else None)
        ],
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
    root[1 + factor.kept, 1:] = linalg.solve_triangular(factor.triangle, np.eye(size))
    return factor.scaling.coefficients(root / np.sqrt(optimum.problem.moments.weight))[None]


def _likelihood_root(optimum: Optimum, in_use: Bools) -> Floats:
    """Of the inverse information. With many classes, the first is the reference and has none."""
    problem, outputs = optimum.problem, optimum.problem.loss.outputs
    theta = problem.scaling.theta(optimum.coefficients)
    free = np.tile(in_use, (outputs, 1))
    if outputs > 1:
        free[0] = False
    chosen = np.flatnonzero(free)
    information = problem.fit.hessian(theta, np.arange(len(theta)))[np.ix_(chosen, chosen)]
    values, vectors = linalg.eigh(information * problem.moments.weight)
    root = np.zeros((outputs, len(theta), len(chosen)))
    root[free] = vectors / np.sqrt(np.maximum(values, 1e-16 * values.max()))
    return np.stack([*map(problem.scaling.coefficients, root)])


def _sandwich_root(frame: ModelFrame, optimum: Optimum, root: Floats) -> Floats:
    """Of White's covariance, which does not assume that every row is equally noisy."""
    coefficients, loss = optimum.coefficients, optimum.problem.loss
    by_class, are_counts = frame.class_weights, frame.weights_are_counts

    def meat(chunk: Chunk) -> Floats:
        total = np.zeros((root.shape[2],) * 2)
        for start in range(0, len(chunk.y), 4_096):
            block = chunk.take(slice(start, start + 4_096))
            slopes = loss.measure(block.design.times(coefficients), block.y)[1]
            # Only a count makes more rows. Any other weight makes one row pull harder.
            emphasis = 1.0 if by_class is None else by_class[block.y.astype(np.intp)]
            slopes *= np.sqrt(block.weight * (emphasis if are_counts else block.weight))[:, None]
            pulls = (block.design.times(part) * slopes[:, [k]] for k, part in enumerate(root))
            pull = sum(pulls, np.zeros(1))
            total += pull.T @ pull
        return total

    values, vectors = linalg.eigh(optimum.problem.chunks.reduce(meat), driver="evd")
    return np.asarray(root @ (vectors * np.sqrt(np.maximum(values, 0))))


def _whole_fit(optimum: Optimum, rows: float, count: int) -> Inference:
    problem, cost = optimum.problem, optimum.convergence.cost[-1]
    tested = count - problem.intercept * max(problem.loss.outputs - 1, 1)
    gain = np.float64(max(problem.fit.value(problem.start) - cost, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        if problem.loss.is_quadratic:
            f = gain / tested / np.divide(cost, rows - count)
            p, likelihood = (
                special.fdtrc(tested, rows - count, f),
                -rows / 2 * (np.log(4 * np.pi * cost) + 1),
            )
            own = {"residual_std": np.sqrt(2 * cost * rows / (rows - count)), "f_statistic": f}
        else:
            p, likelihood = special.chdtrc(tested or np.nan, 2 * rows * gain), -rows * cost
            own = {"likelihood_ratio": 2 * rows * gain}
    return Inference(
        degrees_of_freedom=rows - count,
        p_value=figure(p),
        log_likelihood=figure(likelihood),
        aic=figure(2 * count - 2 * likelihood),
        bic=figure(count * np.log(rows) - 2 * likelihood),
        **{name: figure(value) for name, value in own.items()},
    )


def _coefficients(
    frame: ModelFrame, optimum: Optimum, in_use: Bools, roots: Floats, freedom: float | None
) -> Iterator[Coefficient]:
    """`roots` holds the classical root and the robust one. `freedom` is None for z tests."""
    plan, classes, problem = frame.plan, frame.data.target.classes, optimum.problem
    terms, shares = [INTERCEPT, *plan.terms], _own_units(plan)
    to_own_units = sparse.dok_array((len(terms), len(terms)))
    for (place, source), share in shares.items():
        to_own_units[place, source] = float(share)
    units = np.append(np.nan, unit_effects(_own_moments(frame, optimum), problem.loss))
    reach = special.ndtri(_UPPER_TAIL) if freedom is None else special.stdtrit(freedom, _UPPER_TAIL)

    for output in range(problem.loss.outputs):
        estimates = _exact_estimates(optimum, output, shares)
        classical, robust = (
            np.linalg.norm(to_own_units.tocsr() @ r[output], axis=1) for r in roots
        )
        if len(classes) > 2 and output == 0:
            classical = robust = estimates * np.nan
        with np.errstate(all="ignore"):
            statistic, odds = estimates / classical, np.exp(estimates)
        tail = (
            special.ndtr(-abs(statistic))
            if freedom is None
            else special.stdtr(freedom, -abs(statistic))
        )
        for i in range(0 if problem.intercept else 1, len(terms)):
            named = Coefficient(
                term=terms[i].name,
                column=terms[i].column,
                class_=classes[output] if len(classes) > 2 else None,
                estimate=None,
            )
            if not (in_use[i] or estimates[i]):
                yield named
                continue
            low, high = (figure(estimates[i] + side * reach * classical[i]) for side in (-1, 1))
            figures = {
                "estimate": estimates[i],
                "std_error": classical[i],
                "robust_std_error": robust[i],
                "statistic": statistic[i],
                "p_value": 2 * tail[i],
                "standardized": estimates[i] * units[i],
                "odds_ratio": odds[i] if classes else np.nan,
            }
            known = {name: figure(value) for name, value in figures.items()}
            yield named.model_copy(
                update={**known, "interval": None if low is None else (low, high)}
            )


def _own_units(plan: Plan) -> dict[tuple[int, int], Fraction]:
    """How much of each fitted coefficient goes to each term in the columns' own units."""
    terms = [INTERCEPT, *plan.terms]
    places = {term: place for place, term in enumerate(terms)}
    expansions = [{INTERCEPT: Fraction(1)}, *(x for e in plan.encoders for x in e.expansions())]
    return {
        # A level called "(missing)" has the name of another term, but its own place.
        (source if term == terms[source] else places[term], source): share
        for source, expansion in enumerate(expansions)
        for term, share in expansion.items()
    }


def _exact_estimates(
    optimum: Optimum, output: int, shares: dict[tuple[int, int], Fraction]
) -> Floats:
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
    encoders = tuple(map(_from_zero, frame.plan.encoders))
    if encoders == frame.plan.encoders:
        return optimum.problem.moments
    from_zero = replace(frame, plan=Plan(inputs=frame.plan.inputs, encoders=encoders))
    return from_zero.chunks().reduce(lambda chunk: Moments.of(chunk, full=False))


def _from_zero(encoder: Encoder) -> Encoder:
    def reset(number: Numeric) -> Numeric:
        return number.model_copy(update={"origin": 0.0})

    match encoder:
        case Numeric(degree=degree) if degree > 1:
            return reset(encoder)
        case Product(left=left, right=right):
            return Product(left=reset(left), right=reset(right))
        case Slopes(number=number, levels=levels):
            return Slopes(number=reset(number), levels=levels)
    return encoder
