"""Do counts vary more than a Poisson model allows? And what variance would suit them?"""

import numpy as np
from scipy import special

from core.audit.context import Context
from core.audit.findings import Advice, Finding, Limits, NotApplicableError, as_json
from core.audit.residuals import Residuals
from core.audit.statistics import Grouped, quantile_groups
from core.audit.sums import ERROR
from core.base import written
from core.design.matrix import Chunk
from core.families.tweedie import PowerVariance

DISPERSION = Limits(warn=1.3, fail=2)

_MOST_RAISED = 0.5
_NARROW = 0.2  # The spread of log means, below which they cannot show how the variance grows.


def overdispersion(context: Context, residuals: Residuals) -> Finding:
    if context.fit.frame.estimates_dispersion:
        raise NotApplicableError("The model estimates its dispersion, and does not assume one.")
    residuals.require_errors()
    freedom, squares = (
        residuals.weight - residuals.parameters,
        residuals.sums.products[ERROR, ERROR],
    )
    # Dean and Lawless's score (1989). Unlike Pearson's χ², it holds where events are rare.
    score = squares - _sum_of_ratios(context) + residuals.weight
    dispersion, p_value = squares / freedom, float(special.chdtrc(freedom, max(score, 0)))
    verdict = DISPERSION.grade(dispersion, p_value)
    text = f"The counts vary {written(dispersion, 3)} times as much as a Poisson model expects"
    if verdict == "pass":
        chance = ", which chance can explain" * bool(dispersion >= DISPERSION.warn)
        return Finding(verdict, f"{text}{chance}.", dispersion, p_value)
    if context.settings.penalised:  # It has no p-values that could be wrong.
        verdict, text = "warn", f"{text}. The predictions stand, but single rows will miss by more."
    else:
        text += f". The predictions stand, but each `std_error` is about {dispersion**0.5:.2g} "
        text += "times too small, so the p-values and the coefficients' intervals claim too much."
    return Finding(verdict, text, dispersion, p_value, [context.target], better_variance(context))


def better_variance(context: Context) -> Advice:
    """A Tweedie model, whose variance grows with the mean more as the errors' does."""
    settings, family = context.settings, context.family
    assert isinstance(family, PowerVariance)
    # A higher power listens less to large rows, whose predictions may then run away.
    power = round(float(np.clip(_power(context), 1.1, min(family.p + _MOST_RAISED, 1.9))), 1)
    tweedie = f"{as_json('type', 'tweedie')} and {as_json('power', power)}"
    if family.has_dispersion and abs(power - family.p) < 0.15:
        return Advice("No `power` would suit the errors better. Go by any `robust_std_error`.")
    if settings.penalised:
        text = f"No setting is needed to predict. For p-values, train with {tweedie}, at "
        return Advice(f"{text}{as_json('lambda', 0)}.")
    text = f"Train with {tweedie}, which estimates the spread from the rows."
    otherwise = "Keep this model, and go by each `robust_std_error`."
    return Advice(text, {"type": "tweedie", "power": power}, otherwise)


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
    return np.cov(x, y)[0, 1] / x.var(ddof=1) if len(x) > 1 and x.std() > _NARROW else 1.5
