"""Scores a model honestly: by others that are fitted, from the plan up, without the scored rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from core.artifact.results import (
    Outcome,
    RegressionStats,
    Results,
    Spread,
    WorstRow,
    log_loss,
    outcome_of,
)
from core.base import Bools, Floats, Notice, figure
from core.errors import TrainingError
from core.evaluation.metrics import ranked_apart, regression_metrics
from core.execution.passes import Runner
from core.families.tweedie import PowerVariance
from core.fitting.bayes import BayesFit
from core.fitting.data import Batch, TrainingData
from core.fitting.frame import class_totals
from core.fitting.linear import LinearFit
from core.fitting.splits import FEWEST_ROWS, FOLDS, Split
from core.scoring.predictor import Predictor
from core.settings import Validation
from core.terms.plan import Plan

Fit: TypeAlias = LinearFit | BayesFit

_MOST_ROWS_FOR_FOLDS = 5_000
_WORST_ROWS = 10


@dataclass(frozen=True)
class Performance:
    """A predictor's outcome on some rows, beside the baseline's."""

    outcome: Any
    baseline: Any
    worst: list[WorstRow]

    def __add__(self, other: "Performance") -> "Performance":
        worst = sorted(self.worst + other.worst, key=lambda row: -row.loss)[:_WORST_ROWS]
        return Performance(self.outcome + other.outcome, self.baseline + other.baseline, worst)


def scheme_for(asked: Validation, rows: int) -> Validation:
    """The validation settings with the defaults filled in."""
    if rows < FEWEST_ROWS:
        return asked.model_copy(update={"folds": None, "holdout": 0.0})
    if asked.folds or asked.holdout is not None:
        return asked
    default = {"folds": FOLDS} if rows <= _MOST_ROWS_FOR_FOLDS else {"holdout": 0.2}
    return asked.model_copy(update=default)


def split_for(data: TrainingData, scheme: Validation) -> Split:
    if scheme.folds:
        return data.splitter.folds(data.usable, scheme.folds)
    if scheme.holdout:
        return data.splitter.holdout(data.usable, scheme.holdout)
    return Split(np.empty(0, np.int8), [])


def validate(
    data: TrainingData,
    served: Predictor,
    split: Split,
    fit_validation_model: Callable[[Bools, Runner], Fit],
    runner: Runner,
) -> tuple[Results, list[Notice]]:
    guess, folds, notices = _guess(data, served.plan, data.usable), [], []
    # Times and groups differ in their means and base rates, which random folds do not.
    folds_differ = data.splitter.times is not None or data.splitter.groups is not None
    for number, fold in enumerate(split.folds):
        step = runner.between(number / len(split.folds), (number + 1) / len(split.folds))
        step.progress("validating", 0)
        try:
            validation_model = fit_validation_model(split.training_rows(fold), step)
        except TrainingError as error:
            message = f"Validation leaves out fold {number + 1}, whose fit failed. {error.detail}"
            notices.append(
                Notice(code="validation_incomplete", column=error.column, message=message)
            )
        else:
            its_data = validation_model.frame.data  # A search may have read columns differently.
            its_guess = (
                _guess(data, served.plan, split.training_rows(fold)) if folds_differ else guess
            )
            folds.append(
                score(its_data, validation_model.predictor, split.held_out_rows(fold), its_guess)
            )
            del (
                validation_model,
                its_data,
            )  # Their chunks must not stay in memory beside the next one's.
    train = score(data, served, data.usable, guess)
    held_out = sum(folds[1:], folds[0]) if folds else None
    if held_out and folds_differ and data.target.classes:
        outcome = ranked_apart(held_out.outcome, [fold.outcome for fold in folds])
        baseline = ranked_apart(held_out.baseline, [fold.baseline for fold in folds])
        held_out = Performance(outcome, baseline, held_out.worst)
    results = Results(
        train=train.outcome.for_storage(),
        validation=held_out.outcome.for_storage() if held_out else None,
        baseline=(held_out or train).baseline,
        spread=_spread([fold.outcome for fold in folds]) if len(folds) > 1 else None,
        worst_rows=held_out.worst if held_out else [],
    )
    return results, notices


def score(data: TrainingData, predictor: Predictor, among: Bools, guess: Floats) -> Performance:
    formula, plan, target = predictor.formula(), predictor.plan, predictor.target

    def of_batch(batch: Batch) -> Performance:
        with np.errstate(over="ignore"):
            predicted, offset = (
                target.predict(formula.column(batch.cells)),
                plan.offset(batch.cells),
            )
        guessed = (
            np.broadcast_to(guess, predicted.shape) if offset is None else guess * np.exp(offset)
        )
        return Performance(
            outcome_of(batch.y, predicted, batch.weight, target.family, offset),
            outcome_of(batch.y, guessed, batch.weight, target.family, offset),
            _worst_rows(batch, predicted, predictor),
        )

    return data.among(among).reduce(of_batch)


def _guess(data: TrainingData, plan: Plan, among: Bools) -> Floats:
    """The mean, the rate for each unit of exposure, or the priors."""
    batches, family = data.among(among), data.target.family
    if classes := len(data.target.classes):
        totals = class_totals(batches, classes)
        return np.asarray(totals / totals.sum())
    total, weight = batches.reduce(lambda b: family.null_sums(b.y, b.weight, plan.offset(b.cells)))
    return np.asarray(total / weight)


def _worst_rows(batch: Batch, predicted: Floats, predictor: Predictor) -> list[WorstRow]:
    """By absolute error, log loss or deviance."""
    classes, family = predictor.target.classes, predictor.target.family
    predicted = np.clip(predicted, -1e300, 1e300)
    if isinstance(family, PowerVariance):
        losses = family.deviance(batch.y, predicted)
    else:
        losses = log_loss(batch.y, predicted) if classes else abs(batch.y - predicted)
    count = min(_WORST_ROWS, len(losses))
    worst = np.argpartition(-losses, count - 1)[:count] if count else np.empty(0, np.intp)
    worst = worst[np.lexsort((worst, -losses[worst]))]
    actual, said = batch.y[worst].tolist(), predicted[worst].tolist()
    if classes:
        actual = [classes[int(k)] for k in actual]
        said = [classes[k] for k in predictor.chosen_classes(predicted[worst])]
    return [
        WorstRow(row=batch.rows[i], actual=a, predicted=p, loss=losses[i])
        for i, a, p in zip(worst, actual, said, strict=True)
    ]


def _spread(outcomes: list[Outcome]) -> Spread:
    def headline(outcome: Outcome) -> tuple[str, float | None]:
        if not isinstance(outcome, RegressionStats):
            return "accuracy", float(outcome.likeliest.trace() / outcome.likeliest.sum())
        metrics = regression_metrics(outcome)
        return ("d2", metrics.d2) if outcome.deviances else ("r2", metrics.r2)

    names, figures = zip(*map(headline, outcomes), strict=True)
    known = np.array([value for value in figures if value is not None])
    return Spread(
        metric=names[0],
        folds=list(figures),
        mean=figure(known.mean()) if len(known) else None,
        std=figure(known.clip(-1e140).std(ddof=1)) if len(known) > 1 else None,
    )
