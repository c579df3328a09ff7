"""Do counts vary more than a Poisson model allows? And what variance would suit them?"""

import math

import numpy as np
from scipy import special

from core.audit.context import Context
from core.audit.findings import Advice, Finding, Limits, NotApplicableError, as_json
from core.audit.residuals import Residuals
from core.audit.statistics import Grouped, quantile_groups
from core.audit.sums import ERROR
from core.design.matrix import Chunk

DISPERSION = Limits(warn=1.3, fail=2)

_POWERS = 1.1, 1.9
_NARROW = 0.2  # The spread of log means, below which they cannot show how the variance grows.


def overdispersion(context: Context, residuals: Residuals) -> Finding:
    if context.family.has_dispersion:
        raise NotApplicableError("The model estimates its dispersion, and does not assume one.")
    residuals.require_errors()
    rows = residuals.weight if context.fit.frame.weights_are_counts else context.fit.frame.rows
    freedom, squares = rows - residuals.parameters, residuals.sums.products[ERROR, ERROR]
    dispersion = squares / residuals.weight * rows / freedom
    # Dean and Lawless's score (1989). Unlike Pearson's χ², it holds where events are rare.
    excess = (squares - _sum_of_ratios(context)) / residuals.weight * rows + residuals.parameters
    p_value = float(special.chdtrc(freedom, max(freedom + excess, 0)))
    verdict = DISPERSION.grade(dispersion, p_value)
    text = f"The counts vary {dispersion:,.2f} times as much as a Poisson model expects"
    if verdict == "pass":
        chance = ", which chance can explain" * bool(dispersion >= DISPERSION.warn)
        return Finding(verdict, f"{text}{chance}.", dispersion, p_value)
    if context.settings.penalised:  # It has no intervals or p-values that could be wrong.
        verdict, text = "warn", f"{text}. The predictions stand, but single rows will miss by more."
    else:
        text += f". The predictions stand, but each `std_error` is about {dispersion**0.5:,.1f} "
        text += "times too small, so the p-values and intervals claim too much."
    return Finding(verdict, text, dispersion, p_value, [context.target], better_variance(context))


def better_variance(context: Context) -> Advice:
    """The Tweedie model whose variance grows with the mean as the errors' does."""
    power, settings = _power(context), context.settings
    otherwise = (
        "judge it by `deviance`." if settings.penalised else "go by each `robust_std_error`."
    )
    present = settings.power or (2 if context.family.has_dispersion else math.inf)
    if abs(power - present) < 0.15:
        return Advice(f"No `power` would suit the errors better, so {otherwise}")
    text = f"Train with {as_json('type', 'tweedie')} and {as_json('power', power)}, which "
    text += f"estimates the spread from the rows. Or keep this model, and {otherwise}"
    return Advice(text, {"type": "tweedie", "power": power})


def _sum_of_ratios(context: Context) -> float:
    optimum, target = context.linear.optimum, context.predictor.target
    coefficients = optimum.coefficients

    def total(chunk: Chunk) -> float:
        mean = np.maximum(target.predict(chunk.scores(coefficients)), 1e-300)
        return float(chunk.weight @ (chunk.y / mean))

    return optimum.problem.chunks.reduce(total)


def _power(context: Context) -> float:
    """The slope of the log variance on the log mean, across fifths of the fit."""
    sample, fifths = context.sample, quantile_groups(context.sample.predicted, 5)
    means, variances = (
        Grouped.of(values, fifths, sample.shares).means[0]
        for values in (sample.predicted[0], sample.residuals[0] ** 2)
    )
    x, y = (np.log(each[(means > 0) & (variances > 0)]) for each in (means, variances))
    slope = np.cov(x, y)[0, 1] / x.var(ddof=1) if len(x) > 1 and x.std() > _NARROW else 1.5
    return round(float(np.clip(slope, *_POWERS)), 1)
