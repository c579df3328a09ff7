"""Is a straight line the right shape?"""

import math
from typing import NamedTuple

import numpy as np

from core.audit.bends import Bend, Search
from core.audit.case import Case
from core.audit.findings import (
    Advice,
    Finding,
    Limits,
    NotApplicableError,
    column_settings,
    listed,
    setting,
    worst,
)
from core.audit.logarithm import logarithm
from core.audit.residuals import Residuals
from core.audit.statistics import f_test
from core.audit.sums import ERROR, FIT, FIT_SQUARED

MISSED_SHARE = Limits(warn=0.02, fail=0.1)


class _Reset(NamedTuple):
    """Ramsey's test: what the square of the fit would add to the regression."""

    share: float = 0.0
    statistic: float = math.nan
    p_value: float = math.nan
    p_value_by_rows: float = 1.0


def linearity(case: Case, residuals: Residuals) -> Finding:
    has_numbers = bool(case.linear.lesson.plan.dense_width and case.columns.numeric)
    reset = _Reset() if case.settings.classifies else _reset(residuals)
    if not has_numbers and math.isnan(reset.p_value):
        raise NotApplicableError("The model has no number whose effect could bend.")
    overall = MISSED_SHARE.grade(reset.share, reset.p_value_by_rows)
    bends = _bends(case) if has_numbers else []
    verdict = worst(overall, *(MISSED_SHARE.grade(bend.share) for bend in bends))
    figures = reset.statistic, reset.p_value
    if case.settings.classifies and bends:
        figures = bends[0].statistic, bends[0].p_value
    if verdict == "pass":
        return Finding(verdict, "The errors show no curve that the model has missed.", *figures)

    missed = max(reset.share, 1 - math.prod(1 - bend.share for bend in bends))
    text = f"The errors follow a pattern that makes up about {missed:.0%} of their variance"
    logged = logarithm(residuals, curved=False)
    if logged and logged.gain >= 0.9 * missed and not _bends_better(bends, logged.gain):
        text += f": the columns seem to multiply '{case.target}', not add to it."
        return Finding(verdict, text, *figures, [case.target], logged.advice)
    if not bends and has_numbers and (likeliest := Search(case, 0).likeliest()):
        bends = [likeliest]
    if not bends:
        advice = "Add `interactions` between the most important columns, or try type `auto`."
        text += ", though no single column is to blame."
        return Finding(verdict, text, *figures, [*case.importance][:3], Advice(advice))
    columns = [*dict.fromkeys(name for bend in bends for name in bend.columns)]
    text += f": the model misses part of the effect of {listed(columns)}."
    return Finding(verdict, text, *figures, columns, _advice(case, bends))


def _reset(residuals: Residuals) -> _Reset:
    residuals.require_regression()
    left, _ = residuals.unexplained(FIT)
    square, error = left[FIT_SQUARED, FIT_SQUARED], left[ERROR, ERROR]
    if not (square > 1e-10 * residuals.sums.products[FIT_SQUARED, FIT_SQUARED] and error > 0):
        return _Reset()  # The terms can already make the square, as a lone category's can.
    share = min(left[FIT_SQUARED, ERROR] ** 2 / (square * error), 1.0)
    freedom, by_rows = (
        n - residuals.parameters - 1 for n in (residuals.weight, residuals.evidence)
    )
    statistic = np.divide(share * freedom, 1 - share)
    return _Reset(share, statistic, *(float(f_test(share, 1, n)) for n in (freedom, by_rows)))


def _bends(case: Case) -> list[Bend]:
    """Worst first, and each column once though it may bend for several classes."""
    found = (
        bend
        for output in range(len(case.outputs))
        for bend in Search(case, output).bends(MISSED_SHARE.warn)
        if MISSED_SHARE.grade(bend.share, bend.p_value) != "pass"
    )
    bends: dict[tuple[str, ...], Bend] = {}
    for bend in sorted(found, key=lambda bend: -bend.share):
        bends.setdefault(bend.columns, bend)
    return list(bends.values())


def _bends_better(bends: list[Bend], gain: float) -> bool:
    """Near a share of 1, what counts is how much error each remedy would leave."""
    return math.prod(1 - bend.share for bend in bends) < 0.8 * (1 - gain)


def _advice(case: Case, bends: list[Bend]) -> Advice:
    changes = {bend.columns[0]: bend.change for bend in bends if bend.change}
    pairs = [list(bend.columns) for bend in bends if not bend.change]
    curves = column_settings(case.settings, changes)
    products = setting("interactions", [*(case.settings.interactions or ()), *pairs])
    if changes and pairs:
        return curves + products.given("In the same request")
    return curves if changes else products
