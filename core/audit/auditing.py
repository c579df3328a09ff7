"""The audit of a served fit: every check, and what the report and drift will need later."""

import logging
import math
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from core.audit import histograms
from core.audit.case import Case
from core.audit.checks.calibration import calibration
from core.audit.checks.collinearity import Collinearity, vif_note
from core.audit.checks.errors import homoscedasticity, residual_normality
from core.audit.checks.features import feature_normality, scale
from core.audit.checks.independence import independence
from core.audit.checks.influence import influence
from core.audit.checks.leakage import leakage
from core.audit.checks.linearity import linearity
from core.audit.findings import Finding, NotApplicableError
from core.audit.inflation import Inflation
from core.audit.residuals import Residuals
from core.audit.shapes import Audit, Check, CheckName, Diagnostics, Histogram, Scatter
from core.data import figure
from core.evaluation.outcomes import Results
from core.models.bayes import BayesFit
from core.models.linear.fit import LinearFit
from core.models.predictor import Predictor

T = TypeVar("T")

_PLOTTED_ROWS = 1_000
NOT_COMPUTED = "It could not be computed for these rows."


@np.errstate(all="ignore")
def audit(fit: LinearFit | BayesFit, predictor: Predictor, results: Results) -> Audit:
    case = Case(fit, predictor, results)
    residuals, collinearity = Residuals(case), Collinearity(case)
    checks: dict[CheckName, Callable[[], Finding]] = {
        "linearity": partial(linearity, case, residuals),
        "homoscedasticity": partial(homoscedasticity, case, residuals),
        "multicollinearity": collinearity.check,
        "residual_normality": partial(residual_normality, case, residuals),
        "feature_normality": partial(feature_normality, case),
        "scale": partial(scale, case),
        "independence": partial(independence, case, residuals),
        "influence": partial(influence, case, residuals),
        "leakage": partial(leakage, case, residuals),
        "calibration": partial(calibration, case),
    }
    names = case.columns.names
    measured: dict[str, Inflation] = _unless_it_fails(lambda: collinearity.by_column, {})
    diagnostics = Diagnostics(
        checks=[_run(name, check) for name, check in checks.items()],
        vif={name: figure(measured[name].vif if name in measured else math.nan) for name in names},
        vif_notes={name: note for name in names if (note := vif_note(measured.get(name)))},
        importance=case.importance,
        sampled_rows=len(case.sample),
    )
    return Audit(diagnostics=diagnostics, scatter=_scatter(case), histograms=_histograms(case))


def _unless_it_fails(work: Callable[[], T], otherwise: T) -> T:
    """A diagnostic must not cost the caller a model that was fitted well."""
    try:
        return work()
    except NotApplicableError:
        raise
    except Exception:
        logging.getLogger(__name__).exception("a diagnostic failed")
        return otherwise


def _run(name: CheckName, check: Callable[[], Finding]) -> Check:
    try:
        finding = _unless_it_fails(check, Finding("not_applicable", NOT_COMPUTED))
    except NotApplicableError as reason:
        finding = Finding("not_applicable", str(reason))
    return Check(
        name=name,
        verdict=finding.verdict,
        statistic=figure(finding.statistic),
        p_value=figure(finding.p_value),
        columns=list(finding.columns),
        rows=list(finding.rows),
        finding=finding.text,
        advice=finding.advice.text,
        settings=finding.advice.settings,
    )


def _scatter(case: Case) -> Scatter | None:
    if case.settings.classifies:
        return None
    sample = case.sample
    shown = np.random.default_rng(case.settings.seed).permutation(len(sample))[:_PLOTTED_ROWS]
    return Scatter(fitted=sample.predicted[0, shown], residuals=sample.residuals[0, shown])


def _histograms(case: Case) -> dict[str, Histogram]:
    lesson, columns = case.fit.lesson, case.columns
    edges = dict(zip(columns.numbers, histograms.edges_of(case.sample.numbers), strict=True))
    counts = lesson.examples.among(lesson.among).reduce(
        lambda batch: histograms.count(batch.cells, columns, edges), histograms.merge
    )
    return {
        name: Histogram(edges=edges.get(name, np.empty(0)), counts=counts[name]) for name in counts
    }
