"""Scores a candidate by cross-validation, and counts the work that this takes.

The score is a mean squared error: of the target in its own units, or of the classes'
probabilities (the Brier score).
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from core.auto.budget import Budget, Metered, work_to_encode, work_to_pass, work_to_solve
from core.auto.sample import SearchSample
from core.base import Floats
from core.execution.passes import Chunks, Runner
from core.fitting.fits import fit
from core.fitting.frame import ModelFrame
from core.fitting.linear import problem_of, smearing
from core.fitting.tuning import CrossValidation
from core.scoring.formula import Formula
from core.settings import Settings

SMALLEST_GAIN = 1e-3  # As a share of the loss.
_WILD_SHARE = 0.025
_MOST_WORSE = 1.05  # What the wild rows may add to the loss of a candidate that wins on the rest.


class Fitted(NamedTuple):
    """What the folds of a penalised model leave behind, to screen further changes by."""

    strength: float
    formula: Formula
    """With the folds' average coefficients."""
    scores: Floats
    """Each row's, from the fold that held it out."""
    y: Floats
    """On the scale of the scores."""


@dataclass(frozen=True)
class Trial:
    settings: Settings
    frame: ModelFrame
    errors: Floats
    """Each row's squared error, from the fold that held it out."""
    weight: Floats
    """Sums to 1, and is 0 for a row that no fold holds out."""
    fitted: Fitted | None = None

    @cached_property
    def loss(self) -> float:
        return float(self.weight @ self.errors)

    def beats(self, other: "Trial") -> bool:
        """With fewer terms, by any gain. Else by one that matters and is above its noise."""
        if self.frame.plan.width < other.frame.plan.width and self.loss <= other.loss:
            return True
        mine, theirs = self.errors, other.errors
        if not self.settings.classifies:
            # A few wild rows would drown any gain in noise, or be mistaken for one.
            bend = usual_extent(theirs, self.weight)
            mine, theirs = (_huber(squares, bend) for squares in (mine, theirs))
        gain, noise = mean_and_error(theirs - mine, self.weight)
        is_real = gain > max(noise, SMALLEST_GAIN * float(self.weight @ theirs))
        return is_real and self.loss < _MOST_WORSE * other.loss


def usual_extent(sizes: Floats, weight: Floats) -> float:
    """The size beyond which a row is wild."""
    return float(np.quantile(sizes[weight > 0], 1 - _WILD_SHARE)) or float(sizes.max())


def _huber(squares: Floats, bend: float) -> Floats:
    return np.where(squares > bend, 2 * np.sqrt(squares) * np.sqrt(bend) - bend, squares)


def mean_and_error(values: Floats, weight: Floats) -> tuple[float, float]:
    """For weights that sum to 1."""
    mean = weight @ values
    return float(mean), float(np.hypot.reduce(weight * (values - mean)))


def cross_validate(
    sample: SearchSample, settings: Settings, near: float | None, budget: Budget
) -> Trial:
    """`near` is a λ that suited a similar candidate."""
    frame = sample.frame(settings)
    budget.spend(work_to_encode(frame))
    folds = sample.split.fold_of_row[sample.chosen]
    weight = sample.weight * np.isin(folds, [fold.held_out for fold in sample.split.folds])
    if frame.class_weights is not None:
        weight = weight * frame.class_weights[sample.y.astype(np.intp)]
    if settings.penalised:
        fitted, predicted = _with_tuning(sample, frame, near, budget)
    else:
        budget.spend(work_to_encode(frame) * len(sample.split.folds) / 2)
        fitted, predicted = None, _by_refitting(sample, frame)
    if predicted.ndim == 1:
        errors = np.minimum(abs(sample.y - predicted), 1e140) ** 2
    else:
        classes = np.arange(predicted.shape[1])
        squares = (predicted - (sample.y[:, None] == classes)) ** 2
        errors = squares[:, 1] if len(classes) == 2 else squares.sum(axis=1)
    return Trial(settings, frame, errors * (weight > 0), weight / weight.sum(), fitted)


def _by_refitting(sample: SearchSample, frame: ModelFrame) -> Floats:
    data, split = frame.data, sample.split
    (batch,), classes = data.batches, len(data.target.classes)
    predicted = np.zeros((sample.rows, classes) if classes else sample.rows)
    for fold in split.folds:
        held_out = split.held_out_rows(fold)
        validation_model = fit(data, split.training_rows(fold), Runner()).predictor
        scores = validation_model.formula().column(batch.among(held_out).cells)
        predicted[held_out[batch.rows]] = validation_model.target.predict(scores)
    return predicted


def _with_tuning(
    sample: SearchSample, frame: ModelFrame, near: float | None, budget: Budget
) -> tuple[Fitted, Floats]:
    """The folds share one design."""
    (chunk,), folds, target = (
        frame.chunks(sample.split.fold_of_row),
        sample.split.folds,
        frame.data.target,
    )
    problem = problem_of(
        frame, Chunks([chunk], machines=Metered(budget, work_to_pass(frame, chunk)))
    )
    charge = partial(budget.spend, work_to_solve(problem) * len(folds))
    point, thetas = CrossValidation(problem, folds).downhill(near, each_step=charge)
    by_fold = [*map(problem.scaling.coefficients, thetas)]
    scores, shifts = np.zeros((sample.rows, problem.family.outputs)), np.zeros((sample.rows, 1))
    for fold, coefficients in zip(folds, by_fold, strict=True):
        rows = chunk.fold == fold.held_out
        scores[rows] = chunk.scores(coefficients)[rows]
        if target.transform:
            shifts[rows] = smearing(Chunks([chunk.only_folds(fold.training)]), coefficients)
    average = Formula.linear(frame.plan, np.mean(by_fold, axis=0), problem.moments.mean[:-1])
    return Fitted(point.lambda_, average, scores, chunk.y), target.predict(scores + shifts)
