"""The audit of a served fit: every check, and what the report and drift will need later."""

import logging
import math
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from core.artifact.diagnostics import Audit, Check, CheckName, Diagnostics, Histogram, Scatter
from core.artifact.results import Results
from core.audit import histograms
from core.audit.checks.calibration import calibration
from core.audit.checks.collinearity import Collinearity, vif_note
from core.audit.checks.dispersion import overdispersion
from core.audit.checks.errors import homoscedasticity, residual_normality
from core.audit.checks.features import feature_normality, scale
from core.audit.checks.independence import independence
from core.audit.checks.influence import influence
from core.audit.checks.leakage import leakage
from core.audit.checks.linearity import linearity
from core.audit.context import Context
from core.audit.findings import Finding, NotApplicableError
from core.audit.residuals import Residuals
from core.audit.vif import Vif
from core.base import figure
from core.families.catalog import RATE_TYPES
from core.fitting.bayes import BayesFit
from core.fitting.linear import LinearFit
from core.scoring.predictor import Predictor

T = TypeVar("T")

_PLOTTED_ROWS = 1_000
NOT_COMPUTED = "It could not be computed for these rows."


@np.errstate(all="ignore")
def audit(fit: LinearFit | BayesFit, predictor: Predictor, results: Results) -> Audit:
    context = Context(fit, predictor, results)
    residuals, collinearity = Residuals(context), Collinearity(context)
    checks: dict[CheckName, Callable[[], Finding]] = {
        "linearity": partial(linearity, context, residuals),
        "homoscedasticity": partial(homoscedasticity, context, residuals),
        "multicollinearity": collinearity.check,
        "residual_normality": partial(residual_normality, context, residuals),
        "feature_normality": partial(feature_normality, context),
        "scale": partial(scale, context),
        "independence": partial(independence, context, residuals),
        "influence": partial(influence, context, residuals),
        "leakage": partial(leakage, context, residuals),
        "calibration": partial(calibration, context),
    }
    if context.settings.type in RATE_TYPES:
        checks["overdispersion"] = partial(overdispersion, context, residuals)
    names = context.columns.names
    measured: dict[str, Vif] = _unless_it_fails(lambda: collinearity.by_column, {})
    diagnostics = Diagnostics(
        checks=[_run(name, check) for name, check in checks.items()],
        vif={name: figure(measured[name].vif if name in measured else math.nan) for name in names},
        vif_notes={name: note for name in names if (note := vif_note(measured.get(name)))},
        importance=context.importance,
        sampled_rows=len(context.sample),
    )
    return Audit(
        diagnostics=diagnostics, scatter=_scatter(context), histograms=_histograms(context)
    )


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


def _scatter(context: Context) -> Scatter | None:
    if context.settings.classifies:
        return None
    sample = context.sample
    shown = np.random.default_rng(context.settings.seed).permutation(len(sample))[:_PLOTTED_ROWS]
    return Scatter(fitted=sample.predicted[0, shown], residuals=sample.residuals[0, shown])


def _histograms(context: Context) -> dict[str, Histogram]:
    frame, plan, sample = context.fit.frame, context.predictor.plan, context.sample
    names = [part.column for part in histograms.number_parts(plan)]  # The exposure comes last.
    numbers = np.vstack([sample.numbers, sample.exposure])
    edges = dict(zip(names, histograms.edges_of(numbers), strict=True))
    counts = frame.data.among(frame.among).reduce(
        lambda batch: histograms.count(batch.cells, plan, edges), histograms.merge
    )
    return {
        name: Histogram(edges=edges.get(name, np.empty(0)), counts=counts[name]) for name in counts
    }
