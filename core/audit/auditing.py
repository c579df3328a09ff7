"""The audit of a served fit: every check, and what the report and drift will need later."""

import math
from functools import partial

import numpy as np

from core.artifact.diagnostics import Audit, Check, CheckName, Diagnostics, Histogram, Scatter
from core.artifact.results import Results
from core.audit import histograms
from core.audit.advice import with_advice_tried
from core.audit.checklist import Checklist, unless_it_fails
from core.audit.checks.collinearity import vif_note
from core.audit.context import Context
from core.audit.findings import Finding
from core.audit.vif import Vif
from core.base import figure
from core.fitting.fits import Fit
from core.scoring.predictor import Predictor

_PLOTTED_ROWS = 1_000


@np.errstate(all="ignore")
def audit(fit: Fit, predictor: Predictor, results: Results) -> Audit:
    context = Context(fit, predictor, results)
    checklist = Checklist(context)
    findings = {name: checklist.run(name) for name in checklist.checks}
    findings = unless_it_fails(partial(with_advice_tried, context, findings), findings)
    names = context.columns.names
    measured: dict[str, Vif] = unless_it_fails(lambda: checklist.collinearity.by_column, {})
    diagnostics = Diagnostics(
        checks=[_check(name, finding) for name, finding in findings.items()],
        vif={name: figure(measured[name].vif if name in measured else math.nan) for name in names},
        vif_notes={name: note for name in names if (note := vif_note(measured.get(name)))},
        importance=context.importance,
        sampled_rows=len(context.sample),
    )
    return Audit(
        diagnostics=diagnostics, scatter=_scatter(context), histograms=_histograms(context)
    )


def _check(name: CheckName, finding: Finding) -> Check:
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
        gain=figure(finding.gain),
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
        lambda batch: histograms.count(batch.cells, plan, edges, batch.counts), histograms.merge
    )
    return {
        name: Histogram(edges=edges.get(name, np.empty(0)), counts=counts[name]) for name in counts
    }
