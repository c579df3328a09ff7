"""Scores a model honestly: by twins that are fitted, from the plan up, without the scored rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from core.data import Bools, Floats, Notice, figure
from core.errors import TrainingError
from core.evaluation.figures import Spread, WorstRow
from core.evaluation.metrics import ranked_apart, regression_metrics
from core.evaluation.outcomes import Errors, Outcome, Results, outcome_of, surprise
from core.evaluation.splits import FEWEST_ROWS, FOLDS, Split
from core.examples import Batch, Examples
from core.models.bayes import BayesFit
from core.models.formula import Formula, chosen_classes, predictions
from core.models.lesson import class_totals
from core.models.linear.fit import LinearFit
from core.models.predictor import Predictor
from core.passes import Runner, add_each
from core.settings import Validation

Fit: TypeAlias = LinearFit | BayesFit

_MOST_ROWS_FOR_FOLDS = 5_000
_WORST_ROWS = 10


@dataclass(frozen=True)
class Scoring:
    """A predictor's outcome on some rows, beside the baseline's."""

    outcome: Any
    baseline: Any
    worst: list[WorstRow]

    def __add__(self, other: "Scoring") -> "Scoring":
        worst = sorted(self.worst + other.worst, key=lambda row: -row.loss)[:_WORST_ROWS]
        return Scoring(self.outcome + other.outcome, self.baseline + other.baseline, worst)


def scheme_for(asked: Validation, rows: int) -> Validation:
    """The validation settings with the defaults filled in."""
    if rows < FEWEST_ROWS:
        return asked.model_copy(update={"folds": None, "holdout": 0.0})
    if asked.folds or asked.holdout is not None:
        return asked
    default = {"folds": FOLDS} if rows <= _MOST_ROWS_FOR_FOLDS else {"holdout": 0.2}
    return asked.model_copy(update=default)


def split_for(examples: Examples, scheme: Validation) -> Split:
    if scheme.folds:
        return examples.dealer.folds(examples.usable, scheme.folds)
    if scheme.holdout:
        return examples.dealer.holdout(examples.usable, scheme.holdout)
    return Split(np.empty(0, np.int8), [])


def validate(
    examples: Examples,
    served: Predictor,
    split: Split,
    fit_twin: Callable[[Bools, Runner], Fit],
    runner: Runner,
) -> tuple[Results, list[Notice]]:
    guess, folds, notices = _guess(examples, examples.usable), [], []
    # Times and groups differ in their means and base rates, which random folds do not.
    folds_differ = examples.dealer.times is not None or examples.dealer.groups is not None
    for number, fold in enumerate(split.folds):
        step = runner.between(number / len(split.folds), (number + 1) / len(split.folds))
        step.progress("validating", 0)
        try:
            twin = fit_twin(split.training_rows(fold), step)
        except TrainingError as error:
            message = f"Validation leaves out fold {number + 1}, whose fit failed. {error.detail}"
            notices.append(
                Notice(code="validation_incomplete", column=error.column, message=message)
            )
        else:
            its_examples = twin.lesson.examples  # A search may have read columns differently.
            its_guess = _guess(examples, split.training_rows(fold)) if folds_differ else guess
            folds.append(score(its_examples, twin.predictor, split.held_out_rows(fold), its_guess))
            del twin, its_examples  # Their chunks must not stay in memory beside the next twin's.
    train = score(examples, served, examples.usable, guess)
    held_out = sum(folds[1:], folds[0]) if folds else None
    if held_out and folds_differ and examples.target.classes:
        outcome = ranked_apart(held_out.outcome, [fold.outcome for fold in folds])
        baseline = ranked_apart(held_out.baseline, [fold.baseline for fold in folds])
        held_out = Scoring(outcome, baseline, held_out.worst)
    results = Results(
        train=train.outcome.for_storage(),
        validation=held_out.outcome.for_storage() if held_out else None,
        baseline=(held_out or train).baseline,
        spread=_spread([fold.outcome for fold in folds]) if len(folds) > 1 else None,
        worst_rows=held_out.worst if held_out else [],
    )
    return results, notices


def score(examples: Examples, predictor: Predictor, among: Bools, guess: Floats) -> Scoring:
    formula = Formula.of(predictor)

    def of_batch(batch: Batch) -> Scoring:
        with np.errstate(over="ignore"):
            predicted = predictions(predictor, formula.frame(batch.cells))
        return Scoring(
            outcome_of(batch.y, predicted, batch.weight),
            outcome_of(batch.y, np.broadcast_to(guess, predicted.shape), batch.weight),
            _worst_rows(batch, predicted, predictor),
        )

    return examples.among(among).reduce(of_batch)


def _guess(examples: Examples, among: Bools) -> Floats:
    """The mean, or the priors."""
    batches = examples.among(among)
    if classes := len(examples.target.classes):
        totals = class_totals(batches, classes)
        return np.asarray(totals / totals.sum())
    total, weight = batches.reduce(lambda b: (b.weight @ b.y, b.weight.sum()), add_each)
    return np.asarray(total / weight)


def _worst_rows(batch: Batch, predicted: Floats, predictor: Predictor) -> list[WorstRow]:
    """By absolute error, or by log loss."""
    classes = predictor.target.classes
    predicted = np.clip(predicted, -1e300, 1e300)
    losses = surprise(batch.y, predicted) if classes else abs(batch.y - predicted)
    count = min(_WORST_ROWS, len(losses))
    worst = np.argpartition(-losses, count - 1)[:count] if count else np.empty(0, np.intp)
    worst = worst[np.lexsort((worst, -losses[worst]))]
    actual, said = batch.y[worst].tolist(), predicted[worst].tolist()
    if classes:
        actual = [classes[int(k)] for k in actual]
        said = [classes[k] for k in chosen_classes(predicted[worst], predictor.threshold)]
    return [
        WorstRow(row=batch.rows[i], actual=a, predicted=p, loss=losses[i])
        for i, a, p in zip(worst, actual, said, strict=True)
    ]


def _spread(outcomes: list[Outcome]) -> Spread:
    def headline(outcome: Outcome) -> float | None:
        if isinstance(outcome, Errors):
            return regression_metrics(outcome).r2
        return float(outcome.likeliest.trace() / outcome.likeliest.sum())

    figures = [*map(headline, outcomes)]
    known = np.array([value for value in figures if value is not None])
    return Spread(
        metric="r2" if isinstance(outcomes[0], Errors) else "accuracy",
        folds=figures,
        mean=figure(known.mean()) if len(known) else None,
        std=figure(known.std(ddof=1)) if len(known) > 1 else None,
    )
