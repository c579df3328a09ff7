"""Scores a candidate by cross-validation, and counts the work that this takes.

The score is a mean squared error: of the target in its own units, or of the classes'
probabilities (the Brier score).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from core.auto.budget import Budget, Metered, work_to_encode, work_to_pass, work_to_solve
from core.auto.sample import SearchSample
from core.base import Floats
from core.design.matrix import Chunk
from core.execution.passes import Chunks, Runner
from core.fitting import tuning
from core.fitting.bayes import fit_bayes
from core.fitting.frame import ModelFrame
from core.fitting.linear import fit_linear, problem_of
from core.fitting.splits import Fold
from core.scoring.formula import Formula, predictions
from core.scoring.predictor import Linear, Predictor
from core.settings import Settings

SMALLEST_GAIN = 1e-3  # As a share of the loss.
_WILD_SHARE = 0.025
_MOST_WORSE = 1.05  # What the wild rows may add to the loss of a candidate that wins on the rest.
_STEP = 3.0  # Between the λs that are tried.
_MOST_STEPS = 14
_WEAKEST_L1 = 1e-3  # Of the λ that removes every term. A weaker one prunes little, and slowly.


class Fitted(NamedTuple):
    """What the folds of a penalised model leave behind, to screen further changes by."""

    strength: float
    predictor: Predictor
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
        fitted, predicted = _with_tuning(sample, frame, weight, near, budget)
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
        part, held_out = ModelFrame.of(data, split.training_rows(fold)), split.held_out_rows(fold)
        validation_model = (fit_bayes(part) if classes else fit_linear(part, Runner())).predictor
        scores = Formula.of(validation_model).frame(batch.among(held_out).cells)
        predicted[held_out[batch.rows]] = predictions(validation_model, scores)
    return predicted


def _with_tuning(
    sample: SearchSample, frame: ModelFrame, weight: Floats, near: float | None, budget: Budget
) -> tuple[Fitted, Floats]:
    """The folds share one design, and each starts a λ from where the last one left it."""
    (chunk,), folds = frame.chunks(sample.split.fold_of_row), sample.split.folds
    problem = problem_of(
        frame, Chunks([chunk], machines=Metered(budget, work_to_pass(frame, chunk)))
    )
    solvers = [problem.solver(fold.training) for fold in folds]
    tried: dict[float, list[Floats]] = {}

    def held_out(by_fold: list[Floats]) -> Floats:
        scores = np.zeros((sample.rows, problem.loss.outputs))
        for fold, coefficients in zip(folds, by_fold, strict=True):
            rows = chunk.fold == fold.held_out
            scores[rows] = chunk.design.times(coefficients)[rows]
        return scores

    def loss_at(strength: float) -> float:
        budget.spend(work_to_solve(problem) * len(folds))
        thetas = (one.minimise(problem.penalty(strength), rough=True).theta for one in solvers)
        tried[strength] = [*map(problem.scaling.coefficients, thetas)]
        return float(weight @ problem.loss.measure(held_out(tried[strength]), chunk.y)[0])

    if problem.l1_ratio:
        strongest = float(tuning.strengths(problem)[0])
        strength = _downhill(loss_at, near or strongest / _STEP**2, strongest * _WEAKEST_L1)
    else:
        strength = _downhill(loss_at, near or _STEP / float(problem.moments.weight))
    scores = held_out(tried[strength])
    average = Linear(coefficients=np.mean(tried[strength], axis=0), means=problem.moments.mean[:-1])
    predictor = Predictor(plan=frame.plan, target=frame.data.target, parameters=average)
    fitted = Fitted(strength, predictor, scores, chunk.y)
    if frame.data.target.transform:
        scores = scores.copy()
        for fold, coefficients in zip(folds, tried[strength], strict=True):
            scores[chunk.fold == fold.held_out] += _smearing(chunk, fold, coefficients)
    return fitted, predictions(predictor, scores)


def _downhill(loss_at: Callable[[float], float], start: float, weakest: float = 0) -> float:
    """Walks to weaker λs while the loss falls, or else to stronger ones."""
    best, lowest = start, loss_at(start)
    for factor in (1 / _STEP, _STEP):
        for _ in range(_MOST_STEPS):
            loss = loss_at(best * factor) if best * factor > weakest else np.inf
            if not loss < lowest * (1 - SMALLEST_GAIN / 10):
                break
            best, lowest = best * factor, loss
        if best != start:
            break
    return best


def _smearing(chunk: Chunk, fold: Fold, coefficients: Floats) -> float:
    residuals = chunk.y - chunk.design.times(coefficients)[:, 0]
    weight = chunk.only_folds(fold.training).weight
    return float(logsumexp(residuals, b=weight / weight.sum()))
