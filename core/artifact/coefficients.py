"""The table of coefficients that people read, for penalised and unpenalised fits alike."""

from typing import Any, NamedTuple

import numpy as np

from core.artifact.record import Coefficient
from core.base import Floats, figure
from core.terms.plan import Plan
from core.terms.target import Target
from core.terms.term import INTERCEPT


class Tests(NamedTuple):
    """Each has the estimates' shape, and NaN where it is undefined."""

    std_error: Floats
    robust_std_error: Floats
    statistic: Floats
    p_value: Floats
    low: Floats
    high: Floats


@np.errstate(over="ignore")
def coefficient_table(
    plan: Plan,
    target: Target,
    intercept: bool,
    estimates: Floats,
    unit_effects: Floats,
    tests: Tests | None = None,
) -> list[Coefficient]:
    """`estimates` has a row for the intercept and each regressor, with NaN for a dropped one."""
    regressors, has_many = [INTERCEPT, *plan.regressors], target.family.outputs > 1
    figures = {
        "estimate": estimates,
        "standardized": estimates * np.append(np.nan, unit_effects)[:, None],
    }
    if target.classes:
        figures["odds_ratio"] = np.exp(estimates - estimates[:, :1] * has_many)
    elif target.family.link.scale == "log":
        figures["rate_ratio"] = np.exp(estimates)
    figures |= tests._asdict() if tests else {}

    def coefficient(place: int, output: int) -> Coefficient:
        known: dict[str, Any] = {name: figure(one[place, output]) for name, one in figures.items()}
        ends = known.pop("low", None), known.pop("high", None)
        return Coefficient(
            term=regressors[place].name,
            column=regressors[place].column,
            class_=target.classes[output] if has_many else None,
            interval=None if None in ends else ends,
            **known,
        )

    places = range(0 if intercept else 1, len(regressors))
    return [coefficient(place, k) for k in range(target.family.outputs) for place in places]
