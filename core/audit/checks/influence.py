"""Do a few rows steer the fit?"""

import math

import numpy as np

from core.audit.box_cox import box_cox
from core.audit.context import Context
from core.audit.findings import Advice, Finding, Limits, NotApplicableError, listed, worst
from core.audit.residuals import WILD, Residuals
from core.audit.statistics import f_test
from core.audit.sums import ERROR, Suspect
from core.base import written

COOKS_DISTANCE = Limits(warn=0.5, fail=1)
"""For a row whose error is too large to be chance."""
OUTLIER_SHARE = Limits(warn=0.1, fail=0.5)

_ENOUGH_ROWS = 30
_FAR_OUT = 4  # Standard deviations.
_CORRECT = (
    "Look at these rows, and correct them or give them 0 in a column of `weights`. If a value is "
    "a code for missing, such as 999, name it under `missing` in `columns`."
)


def influence(context: Context, residuals: Residuals) -> Finding:
    if context.settings.classifies and context.linear.optimum.coefficients.shape[1] > 1:
        raise NotApplicableError("It is measured for a regression, or for two classes.")
    if not context.settings.classifies:
        residuals.require_errors()
    elif residuals.basis.rank == 1:
        raise NotApplicableError("It is measured on numbers: the model has none, or too many.")
    sums, strongest = residuals.sums, residuals.sums.strongest[0]
    squares, freedom = sums.products[ERROR, ERROR], residuals.weight - residuals.basis.rank
    unit = residuals.basis.rank * (1.0 if context.settings.classifies else squares / freedom)
    distance = math.nan if context.is_additive else strongest.pull / unit
    is_tested = context.family.is_quadratic and not context.is_additive
    p_value = _outlier_test(strongest, residuals) if is_tested else math.nan
    enough = sums.run.rows - residuals.parameters >= _ENOUGH_ROWS
    by_distance = worst(
        COOKS_DISTANCE.grade(distance, p_value),
        Limits(warn=COOKS_DISTANCE.fail).grade(distance * enough),
    )
    outlier_share = sums.outlier_squares / squares * enough
    by_outliers = OUTLIER_SHARE.grade(outlier_share)
    verdict = worst(by_distance, by_outliers)
    if verdict == "pass":
        pull = " or by their pull on the coefficients" * (not context.is_additive)
        return Finding(verdict, f"No rows stand out, by their errors{pull}.", distance, p_value)

    texts, suspects, source_of = [], [], context.data.source_of
    if by_distance != "pass":
        suspects = [s for s in sums.strongest if s.pull / unit >= COOKS_DISTANCE.warn]
        texts.append(
            f"Without row {source_of(strongest.row)} the coefficients would be clearly different "
            f"(Cook's distance {written(distance, 3)})."
        )
    if by_outliers != "pass":
        suspects += sums.furthest
        texts.append(
            f"{outlier_share:.0%} of the squared error comes from {sums.outliers:,} of "
            f"{sums.run.rows:,} rows, missed by over {WILD} times the usual spread: "
            f"first of all {listed([source_of(suspect.row) for suspect in sums.furthest[:3]])}."
        )
    rows = [*dict.fromkeys(source_of(suspect.row) for suspect in suspects)]
    columns = (not context.is_additive and _far_out(context, suspects[0])) or [context.target]
    advice = Advice(_CORRECT, otherwise=_CORRECT)
    if logged := box_cox(residuals, curved=True):
        advice += logged.advice.given("If the rows are true")
    return Finding(verdict, " ".join(texts), distance, p_value, columns, advice, rows)


def _outlier_test(suspect: Suspect, residuals: Residuals) -> float:
    """Of the row's externally studentised residual, with Bonferroni's correction."""
    squares = residuals.sums.products[ERROR, ERROR] * residuals.evidence / residuals.weight
    share = np.divide(suspect.error**2, (1 - suspect.leverage) * squares) if suspect.pull else 0.0
    freedom = residuals.evidence - residuals.basis.rank - 1
    return float(np.minimum(f_test(share, 1, freedom) * residuals.evidence, 1.0))


def _far_out(context: Context, suspect: Suspect) -> list[str]:
    moments, terms = context.linear.optimum.problem.moments, context.straight_terms
    sizes = abs(suspect.dense[terms] - moments.mean[terms]) / np.sqrt(moments.variance[terms])
    names = list(context.columns.numeric)
    return [names[place] for place in np.argsort(-sizes) if sizes[place] > _FAR_OUT]
