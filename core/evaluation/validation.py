"""Scores a model honestly: by others that are fitted, from the plan up, without the scored rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from core.artifact.results import (
    ClassificationStats,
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
from core.evaluation.confidence import Evidence, intervals_of
from core.evaluation.held_out import Predictions, cross_fitted
from core.evaluation.metrics import best_threshold, ranked_apart, regression_metrics
from core.evaluation.wandering import doubt_of
from core.execution.passes import Runner
from core.families.tweedie import PowerVariance
from core.fitting.data import Batch, TrainingData
from core.fitting.fits import Fit
from core.fitting.frame import class_totals
from core.fitting.splits import FEWEST_ROWS, Split
from core.scoring.predictor import Predictor
from core.settings import BestFBeta
from core.terms.plan import Plan

_MOST_KEPT_ROWS = 100_000
_WORST_ROWS = 10


@dataclass(frozen=True)
class Performance:
    """A predictor's outcome on some rows, beside the baseline's."""

    outcome: Any
    baseline: Any
    worst: list[WorstRow]
    kept: list[Predictions]

    def __add__(self, other: "Performance") -> "Performance":
        worst = sorted(self.worst + other.worst, key=lambda row: -row.loss)[:_WORST_ROWS]
        outcomes = self.outcome + other.outcome, self.baseline + other.baseline
        return Performance(*outcomes, worst, self.kept + other.kept)


class Validated(NamedTuple):
    results: Results
    threshold: float
    notices: list[Notice]


def validate(
    data: TrainingData,
    served: Predictor,
    split: Split,
    fit_validation_model: Callable[[Bools, Runner], Fit],
    runner: Runner,
) -> Validated:
    guess, folds, notices = _guess(data, served.plan, data.usable), [], []
    splitter, asked = data.splitter, data.settings.threshold
    # Times, groups and copies differ in their means and base rates, which random folds do not.
    folds_differ = not splitter.shuffles or splitter.copies is not None
    stride = 1 + int(np.count_nonzero(split.fold_of_row >= 0)) // _MOST_KEPT_ROWS
    stride = 1 if isinstance(asked, BestFBeta) else stride
    for number, fold in enumerate(split.folds):
        step = runner.between(number / len(split.folds), (number + 1) / len(split.folds))
        step.progress("validating", 0)
        try:
            model = fit_validation_model(split.training_rows(fold), step)
        except TrainingError as error:
            message = f"Validation leaves out fold {number + 1}, whose fit failed. {error.detail}"
            notices.append(
                Notice(code="validation_incomplete", column=error.column, message=message)
            )
        else:
            its_guess = (
                _guess(data, served.plan, split.training_rows(fold)) if folds_differ else guess
            )
            # By its own data, since a search may have read columns differently.
            rows = split.held_out_rows(fold)
            folds.append(score(model.frame.data, model.predictor, rows, its_guess, stride))
            del model  # Its chunks must not stay in memory beside the next one's.
    train = score(data, served, data.usable, guess)
    if not folds:
        results = Results(
            train=train.outcome.for_storage(),
            validation=None,
            baseline=train.baseline,
            spread=None,
            worst_rows=[],
        )
        return Validated(results, _threshold(asked, results.train), notices)

    held_out = sum(folds[1:], folds[0])
    outcome, baseline = held_out.outcome.for_storage(), held_out.baseline
    predictions, threshold = Predictions.joined(held_out.kept), _threshold(asked, outcome)
    if folds_differ and data.target.classes:
        outcome = ranked_apart(outcome, [fold.outcome for fold in folds])
        baseline = ranked_apart(baseline, [fold.baseline for fold in folds])
    if isinstance(asked, BestFBeta):
        matrix = cross_fitted(predictions, splitter, threshold, asked.beta)
        outcome = outcome.model_copy(update={"cross_fitted": matrix})
    units = predictions.units(splitter)
    results = Results(
        train=train.outcome.for_storage(),
        validation=outcome,
        baseline=baseline,
        spread=_spread([fold.outcome for fold in folds]) if len(folds) > 1 else None,
        worst_rows=_in_the_callers_table(held_out.worst, data),
        intervals=intervals_of(
            outcome, Evidence(predictions, units, 1 if folds_differ else 1 / stride)
        ),
        doubt=_doubt_of_a_list(data, served.plan) or doubt_of(predictions, data, split),
    )
    return Validated(results, threshold, notices)


def score(
    data: TrainingData, predictor: Predictor, among: Bools, guess: Floats, stride: int = 0
) -> Performance:
    """With a `stride`, it keeps the prediction of one row in so many."""
    formula, plan, target = predictor.formula(), predictor.plan, predictor.target

    def of_batch(batch: Batch) -> Performance:
        with np.errstate(over="ignore"):
            predicted, offset = (
                target.predict(formula.column(batch.cells)),
                plan.offset(batch.cells),
            )

        def outcome(said: Floats) -> Outcome:
            found = outcome_of(batch.y, said, batch.weight, target.family, offset)
            return found.model_copy(update={"rows": batch.observations})

        guessed = guess * np.exp(offset) if offset is not None else guess
        return Performance(
            outcome(predicted),
            outcome(np.broadcast_to(guessed, predicted.shape)),
            _worst_rows(batch, predicted, predictor),
            [Predictions.of(batch, predicted, offset).take(np.arange(0, len(batch.y), stride))]
            if stride
            else [],
        )

    return data.among(among).reduce(of_batch)


def _doubt_of_a_list(data: TrainingData, plan: Plan) -> str | None:
    """A list of prices and copied noise look alike, if the model has room to remember each row."""
    if not (data.splitter.shuffles and FEWEST_ROWS <= (data.entries or 0) <= 4 * plan.width):
        return None
    return (
        f"the table repeats only {data.entries:,} different rows, which the model can remember. "
        "It holds for those. If new rows will be others, name their 'group' in 'validation'."
    )


def _threshold(asked: float | BestFBeta | None, outcome: Outcome) -> float:
    if not isinstance(asked, BestFBeta):
        return 0.5 if asked is None else asked
    assert isinstance(outcome, ClassificationStats)
    return best_threshold(outcome.tallies[0], asked.beta)


def _in_the_callers_table(worst: list[WorstRow], data: TrainingData) -> list[WorstRow]:
    found: dict[int, WorstRow] = {}
    for one in worst:
        found.setdefault(row := data.source_of(one.row), one.model_copy(update={"row": row}))
    return [*found.values()]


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
