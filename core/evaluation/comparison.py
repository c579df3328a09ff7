"""Whether one model is better than another, from their paired losses on the same rows."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from core.artifact.model import Model
from core.artifact.results import ClassificationStats, Outcome, log_loss
from core.base import Bools, Floats, Ints, Notice, written
from core.evaluation.confidence import Evidence
from core.evaluation.figures import Comparison, LossName
from core.evaluation.new_rows import cases_of, no_targets
from core.evaluation.overlap import TrainingRows
from core.families.tweedie import PowerVariance
from core.scoring.records import cell_named
from core.terms.target import Target

_UPPER_TAIL = 0.975
_Z = 1.96
_FEWEST_UNITS = 10
_ENOUGH_NEW_ROWS = 100
_ROUNDING = 1e-9


class Loss(NamedTuple):
    name: LossName
    family: PowerVariance | None = None

    @classmethod
    def between(cls, ours: Target, theirs: Target) -> "Loss":
        """A least-squares model may predict 0 or less, which has no deviance."""
        if ours.classes:
            return cls("log_loss")
        if isinstance(ours.family, PowerVariance) and isinstance(theirs.family, PowerVariance):
            return cls("deviance", min(theirs.family, ours.family, key=lambda family: family.p))
        return cls("rmse")

    def of_rows(self, y: Floats, predicted: Floats) -> Floats:
        if self.name == "log_loss":
            return log_loss(y, predicted)
        loss = self.family.deviance(y, predicted) if self.family else abs(y - predicted)
        return np.fmin(loss, 1e70) ** (1 if self.family else 2)

    def mean_in(self, outcome: Outcome | None) -> float:
        """NaN if the outcome does not have it."""
        if outcome is None:
            return math.nan
        if isinstance(outcome, ClassificationStats):
            return outcome.loss
        if self.family is None:
            return outcome.squared / outcome.weight
        is_own = outcome.deviances and outcome.deviances.family == self.family
        return outcome.loss if is_own else math.nan


class Contender(NamedTuple):
    name: str
    model: Model
    frames: Iterable[pl.DataFrame]
    """The rows to compare on, as this model reads them."""
    training: Iterable[pl.DataFrame] | Literal["these"] | None
    """Its training table. None if that is no longer to be had."""


class _Losses(NamedTuple):
    """One model's, on each row that has a target."""

    rows: Ints
    loss: Floats
    weight: Floats
    counts: Floats
    units: np.ndarray
    """Rows that err together share one."""
    is_seen: Bools

    def take(self, places: np.ndarray) -> "_Losses":
        return _Losses(*(values[places] for values in self))


def compare(ours: Contender, theirs: Contender) -> Comparison:
    loss = Loss.between(ours.model.predictor.target, theirs.model.predictor.target)
    return _compared(
        loss, (ours, _scored(ours, theirs.model, loss)), (theirs, _scored(theirs, ours.model, loss))
    )


def challenge(ours: Contender, evidence: Evidence, theirs: Contender) -> Comparison:
    """Of a model that has just been trained on `theirs.frames`, by its held-out predictions."""
    loss = Loss.between(ours.model.predictor.target, theirs.model.predictor.target)
    held = evidence.held_out
    losses = held.log_loss if loss.name == "log_loss" else loss.of_rows(held.y, held.expected)
    unseen = np.zeros(len(losses), bool)
    own = _Losses(held.rows, losses, held.weight, held.counts, evidence.units, unseen)
    return _compared(loss, (ours, own), (theirs, _scored(theirs, ours.model, loss)))


def _scored(contender: Contender, other: Model, loss: Loss) -> _Losses:
    model, group = contender.model, contender.model.record.settings.validation.group
    training, pieces, prints = contender.training, [], []
    seen = None if isinstance(training, str | None) else TrainingRows(model, other, training)
    for cases in cases_of(model, contender.frames):
        known, rows = cases.known, cases.first_row + cases.known
        groups = cell_named(cases.frame.to_dict(), group) if group else None
        units = rows if groups is None else groups.alias("").hash().to_numpy()[known]
        losses = loss.of_rows(cases.y[known], cases.predicted[known])
        pieces.append((rows, losses, cases.weight[known], cases.counts[known], units))
        prints += [seen.fingerprints(cases.frame)[known]] if seen else []
    if not any(len(rows) for rows, *_ in pieces):
        raise no_targets(model.predictor.target)
    columns = [*map(np.concatenate, zip(*pieces, strict=True))]
    is_seen = np.full(len(columns[0]), training == "these")
    return _Losses._make([*columns, seen.among(np.concatenate(prints)) if seen else is_seen])


def _compared(loss: Loss, *sides: tuple[Contender, _Losses]) -> Comparison:
    (ours, own), (theirs, other) = sides
    places = np.searchsorted(other.rows, own.rows).clip(max=len(other.rows) - 1)
    is_shared = other.rows[places] == own.rows
    if not is_shared.any():
        raise no_targets(ours.model.predictor.target)
    own, other = own.take(is_shared), other.take(places[is_shared])

    is_new = ~(own.is_seen | other.is_seen)
    leaves_out = is_new.sum() >= min(_ENOUGH_NEW_ROWS, len(is_new) / 2)
    warnings = [*_overlap(ours, own, leaves_out), *_overlap(theirs, other, leaves_out)]
    if leaves_out:
        own, other = own.take(is_new), other.take(is_new)

    shares = own.weight / own.weight.sum()
    gaps, doubts = zip(_optimism(ours, own, loss), _optimism(theirs, other, loss), strict=True)
    first, second = own.loss + gaps[0] * own.is_seen, other.loss + gaps[1] * other.is_seen
    means = np.array([shares @ first, shares @ second])
    reach = _reach(shares * (first - second - (means[0] - means[1])), own)
    reach = math.hypot(reach, *(_Z * doubt for doubt in doubts))
    if loss.name == "rmse":
        means = np.sqrt(means)
        reach /= means.sum() or 1  # As a² − b² is (a − b)(a + b).
    difference = means[0] - means[1]
    is_clear = abs(difference) > max(reach, _ROUNDING * _scale(ours.model, loss, means))
    verdict = "same" if not is_clear else "better" if difference < 0 else "worse"
    rows = int(own.counts.sum())
    how = f"is {verdict} than" if is_clear else "cannot be told from"
    reason = (
        f"{ours.name} {how} {theirs.name}: on {rows:,} rows `{loss.name}` is {written(means[0])}, "
        f"against {written(means[1])}."
    )
    return Comparison(
        metric=loss.name,
        score=means[0],
        against_score=means[1],
        interval=(difference - reach, difference + reach) if reach < math.inf else None,
        verdict=verdict,
        reason=reason[0].upper() + reason[1:],
        rows=rows,
        warnings=warnings,
    )


def _reach(influence: Floats, rows: _Losses) -> float:
    """Half the width of the interval of a mean, from what each row adds to its error."""
    _, units = np.unique(rows.units, return_inverse=True)
    count, squares = int(units.max()) + 1, float(np.sum(np.bincount(units, influence) ** 2))
    if count == len(units):
        count, squares = int(rows.counts.sum()), float(np.sum(influence**2 / rows.counts))
    if count < _FEWEST_UNITS:
        return math.inf
    return float(special.stdtrit(count - 1, _UPPER_TAIL) * math.sqrt(squares * count / (count - 1)))


def _optimism(contender: Contender, rows: _Losses, loss: Loss) -> tuple[float, float]:
    """How much less it loses on a training row than on a new one, and the error that this adds.

    Its validation measures that, with noise from the split and from a holdout's few rows. So it is
    held to a few times what Akaike's rule expects of its parameters.
    """
    results, parameters = contender.model.results, contender.model.record.findings.parameters
    held_out, train = results.validation, results.train
    gap = loss.mean_in(held_out) - loss.mean_in(train)
    if not (held_out and parameters and rows.is_seen.any() and math.isfinite(gap)):
        return 0.0, 0.0
    akaike = (
        parameters / train.rows * (1 if loss.name == "log_loss" else 2 * loss.mean_in(held_out))
    )
    of_holdout = rows.loss.std() * math.sqrt(max(1 / held_out.rows - 1 / train.rows, 0))
    error = math.hypot(akaike * math.sqrt(2 / parameters), min(of_holdout, akaike))
    return min(max(gap, 0), 3 * akaike), error * rows.is_seen.mean()


def _scale(model: Model, loss: Loss, means: Floats) -> float:
    """What rounding is judged by. Two exact fits differ in nothing else."""
    guessing = loss.mean_in(model.results.baseline)
    return float(np.fmax(means.max(), guessing**0.5 if loss.name == "rmse" else guessing))


def _overlap(contender: Contender, rows: _Losses, leaves_out: bool) -> list[Notice]:
    if contender.training is None:
        message = (
            f"The table that {contender.name} was trained on is not here. "
            "If it held some of these rows, they flatter that version."
        )
        return [Notice(code="training_rows_unknown", message=message)]
    if not (seen := np.count_nonzero(rows.is_seen)):
        return []
    message = f"Of {len(rows.rows):,} rows, {contender.name} was trained on {seen:,}"
    if leaves_out:
        return [Notice(code="training_rows_left_out", message=f"{message}. They are left out.")]
    message += (
        ", and too few others remain. They flatter it, so its loss on them is raised by the "
        "overfitting that its validation showed. New rows make a fairer test."
    )
    return [Notice(code="training_rows_used", message=message)]
