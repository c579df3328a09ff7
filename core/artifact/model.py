"""A trained model, and the summary of it that people read."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from core.artifact.diagnostics import Audit
from core.artifact.record import (
    Candidate,
    Coefficient,
    Convergence,
    Inference,
    Likelihood,
    Path,
    Record,
    Rows,
    Selection,
)
from core.artifact.results import Results
from core.artifact.seen import Seen, seen_in_training
from core.base import FrozenModel, Notice, figure
from core.scoring.predictor import Bayes, Linear, Predictor
from core.settings import Label, ModelType, Task
from core.tables.columns import ColumnType
from core.terms.plan import columns_of
from core.terms.term import INTERCEPT

_MOST_LIKELIHOODS = 50_000  # Of levels and words, the commonest. The JSON export has them all.


class InputSummary(FrozenModel):
    name: str
    type: ColumnType


class Summary(FrozenModel):
    type: ModelType
    task: Task
    target: str
    classes: list[Label]
    inputs: list[InputSummary]
    seen: dict[str, Seen]
    rows: Rows
    settings: dict[str, Any]
    coefficients: list[Coefficient]
    priors: dict[str, float]
    """Naive Bayes has these and `likelihoods` in place of coefficients."""
    likelihoods: list[Likelihood]
    convergence: Convergence
    inference: Inference | None
    path: Path | None
    selection: Selection | None
    leaderboard: list[Candidate] | None
    """Type "auto": what it tried, best first."""
    request: dict[str, Any] | None
    """Type "auto": the winner. With `dataset` added, it trains this model again."""
    warnings: list[Notice]


class Model(FrozenModel):
    predictor: Predictor
    record: Record
    results: Results
    audit: Audit

    @property
    def summary(self) -> Summary:
        record, findings = self.record, self.record.findings
        plan, target, given = self.predictor.plan, self.predictor.target, self.predictor.parameters
        linear, bayes = (given, None) if isinstance(given, Linear) else (None, given)
        priors = np.exp(bayes.log_priors).tolist() if bayes else []
        return Summary(
            type=record.type,
            task="classification" if target.classes else "regression",
            target=target.column.name,
            classes=list(target.classes),
            inputs=[InputSummary(name=i.column.name, type=i.column.type) for i in plan.inputs],
            seen=seen_in_training(plan),
            rows=record.rows,
            settings=record.settings,
            coefficients=findings.coefficients or ([*self._coefficients(linear)] if linear else []),
            priors=dict(zip(target.names, priors, strict=False)),
            likelihoods=[*self._likelihoods(bayes)] if bayes else [],
            convergence=findings.convergence,
            inference=findings.inference,
            path=findings.path,
            selection=self._selection(linear) if linear else None,
            leaderboard=record.leaderboard,
            request=record.request,
            warnings=record.warnings,
        )

    def _coefficients(self, given: Linear) -> Iterator[Coefficient]:
        classes, effects = self.predictor.target.classes, self.record.findings.unit_effects
        terms = [INTERCEPT, *self.predictor.plan.terms]
        units = np.append(np.nan, np.full(len(terms) - 1, np.nan) if effects is None else effects)
        first = 0 if self.record.settings.get("intercept") else 1
        for output, estimates in enumerate(given.coefficients.T):
            with np.errstate(over="ignore"):
                odds = np.exp(estimates) if len(classes) == 2 else estimates * np.nan
            for place in range(first, len(terms)):
                yield Coefficient(
                    term=terms[place].name,
                    column=terms[place].column,
                    class_=classes[output] if len(classes) > 2 else None,
                    estimate=estimates[place],
                    standardized=figure(estimates[place] * units[place]),
                    odds_ratio=figure(odds[place]),
                )

    def _likelihoods(self, given: Bayes) -> Iterator[Likelihood]:
        plan = self.predictor.plan
        dense, classes = plan.dense_width, len(given.log_priors)
        likeliest = given.log_probabilities.reshape(-1, classes).max(axis=1)
        listed = np.sort(np.argsort(-likeliest, kind="stable")[: _MOST_LIKELIHOODS // classes])
        for place in [*range(dense), *(dense + listed).tolist()]:
            name, column = plan.terms[place]
            for k, label in enumerate(self.predictor.target.classes):
                figures = (
                    {"mean": given.means[place, k], "variance": given.variances[place, k]}
                    if place < dense
                    else {"probability": np.exp(given.log_probabilities[place - dense, k])}
                )
                yield Likelihood(term=name, column=column, class_=label, **figures)

    def _selection(self, given: Linear) -> Selection | None:
        settings, plan = self.record.settings, self.predictor.plan
        if not (settings.get("lambda") and settings.get("l1_ratio", self.record.type == "lasso")):
            return None
        slopes = given.coefficients[1:]
        used = {
            c for encoder, span in plan.spans() if slopes[span].any() for c in columns_of(encoder)
        }
        names = [given.column.name for given in plan.inputs]
        return Selection(
            kept=[name for name in names if name in used],
            removed=[name for name in names if name not in used],
        )
