"""Overfit, underfit or good: the training, validation and baseline scores in one sentence."""

import math
from typing import NamedTuple, Self

from core.artifact.record import Record
from core.artifact.results import Deviances, RegressionStats
from core.evaluation.figures import ClassificationMetrics, FitVerdict, Metrics, RegressionMetrics
from core.families.catalog import RATE_TYPES
from core.fitting.splits import FEWEST_ROWS

_R2_GAP, _WEAK_R2 = 0.1, 0.3
_ACCURACY_GAP, _AUC_GAP = 0.07, 0.07
_WEAK_AUC, _WEAK_ERROR_CUT = 0.7, 0.3
_WEAK_SPREAD, _BEYOND_CHANCE = 0.2, 6.63  # Of log rates; and χ² at p = 0.01.
_RUNAWAY = 1.25  # Times a guess's average error.
_POOR_ACCURACY, _POOR_ERROR_CUT = 0.65, 0.5


class Remedies(NamedTuple):
    overfit: str = (
        "the model has learned noise in its training rows. Use fewer 'features', or add rows."
    )
    underfit: str = "the model misses most of what drives the target. Add columns that say more."

    @classmethod
    def of(cls, record: Record) -> Self:
        """Only settings that apply to this model."""
        overfit, underfit = cls()
        settings = record.settings
        if (settings.validation.time, settings.validation.group) != (None, None):
            by = "group" if settings.validation.time is None else "time"
            overfit = (
                f"what the model learned does not carry over to a new {by}. "
                "Leave out 'features' that are peculiar to one, or add rows from more."
            )
        if record.type == "naive_bayes":
            return cls(f"{overfit} Or raise 'smoothing'.", f"{underfit} Or try type 'auto'.")
        if not record.findings.convergence.converged:
            underfit = "gradient descent stopped short of the optimum. Raise 'max_epochs'."
        else:
            underfit += " Or let it bend with 'degree', 'knots' or 'interactions'"
            underfit += "." if record.type in RATE_TYPES else ", or try type 'auto'."
        if record.type == "linear":
            return cls(f"{overfit} Or use a penalised type such as 'lasso'.", underfit)
        if settings.lambda_ and record.findings.path is None:
            underfit += " A lower 'lambda' may help."
        return cls(f"{overfit} Or raise 'lambda'.", underfit)


def judge(
    train: Metrics, validation: Metrics | None, baseline: Metrics, remedies: Remedies
) -> FitVerdict:
    if validation is None:
        reason = f"No rows were held out. Train on {FEWEST_ROWS} rows or more, with 'validation'."
        return FitVerdict(verdict="unknown", reason=reason)
    if isinstance(validation, RegressionMetrics):
        assert isinstance(train, RegressionMetrics)
        if train.r2 is None or validation.r2 is None:
            return FitVerdict(verdict="unknown", reason="The target does not vary.")
        scores = f"R² is {train.r2:z.2f} in training and {validation.r2:z.2f} on held-out rows"
        gap = (train.r2 - validation.r2) / _R2_GAP
        return _verdict(scores, gap, validation.r2 < _WEAK_R2, train.r2 < _WEAK_R2, remedies)

    assert not isinstance(train, RegressionMetrics)
    assert not isinstance(baseline, RegressionMetrics)
    guessing = baseline.accuracy or 0.0

    def is_weak(accuracy: float, auc: float | None) -> bool:
        gain, room = accuracy - guessing, 1 - guessing
        if accuracy < _POOR_ACCURACY and gain < _POOR_ERROR_CUT * room:
            return True
        # With a rare class, a useful model barely beats the guess on accuracy, but it ranks well.
        return gain < _WEAK_ERROR_CUT * room and (auc or 0) < _WEAK_AUC

    seen, unseen = train.accuracy or 0.0, validation.accuracy or 0.0
    scores = f"Accuracy is {seen:.0%} in training and {unseen:.0%} on held-out rows"
    scores += f" (guessing gives {guessing:.0%})"
    gap = (seen - unseen) / _ACCURACY_GAP
    seen_auc, unseen_auc = _auc(train), _auc(validation)
    if seen_auc is not None and unseen_auc is not None:
        scores += f", and AUC {seen_auc:.2f} and {unseen_auc:.2f}"
        gap = max(gap, (seen_auc - unseen_auc) / _AUC_GAP)
    return _verdict(scores, gap, is_weak(unseen, unseen_auc), is_weak(seen, seen_auc), remedies)


def judge_rates(
    train: RegressionStats,
    validation: RegressionStats,
    baseline: RegressionStats,
    remedies: Remedies,
) -> FitVerdict:
    """By D², since R² would credit the model with what the exposure says."""
    assert train.deviances and validation.deviances
    seen, unseen = train.deviances.explained, validation.deviances.explained
    if math.isnan(seen + unseen):
        reason = "The target's rate does not vary among the rows that could be held out."
        return FitVerdict(verdict="unknown", reason=reason)
    held_out = f"{unseen:z.2f}" if unseen > -100 else "far below 0"
    scores = f"D² is {seen:z.2f} in training and {held_out} on held-out rows"
    # A deviance hardly minds a prediction that is far too high, and a caller does.
    if validation.absolute > _RUNAWAY * baseline.absolute:
        reason = f"{scores}, where the average error is well above a guess's: some predictions "
        reason += (
            "run away. See to `influence`, and give long-tailed numbers a logarithm or 'knots'."
        )
        is_new = train.absolute / train.weight < baseline.absolute / baseline.weight
        return FitVerdict(verdict="overfit" if is_new else "underfit", reason=reason)
    weak_held_out = _is_weak(validation.deviances, validation.rows)
    weak_in_training = _is_weak(train.deviances, train.rows)
    return _verdict(scores, (seen - unseen) / _R2_GAP, weak_held_out, weak_in_training, remedies)


def _is_weak(deviances: Deviances, rows: int) -> bool:
    """Rare events are mostly chance, so a useful model explains little, but tells rates apart."""
    gain, family = deviances.null - deviances.residual, deviances.family
    # Each unit of variance among the log rates saves about this much deviance.
    per_variance = deviances.mass * deviances.rate ** (2 - family.p)
    tells_apart = gain > max(
        _WEAK_SPREAD**2 * per_variance, _BEYOND_CHANCE * deviances.pearson / rows
    )
    return deviances.explained < _WEAK_R2 and not tells_apart


def _auc(metrics: ClassificationMetrics) -> float | None:
    """Weighted by the classes' sizes, so that a class of a few rows cannot decide the verdict."""
    known = [(c.roc_auc, c.support) for c in metrics.per_class.values() if c.roc_auc is not None]
    if not known or len(metrics.per_class) == 2:
        return metrics.roc_auc
    return sum(auc * rows for auc, rows in known) / (sum(rows for _, rows in known) or 1)


def _verdict(
    scores: str, gap: float, weak_held_out: bool, weak_in_training: bool, remedies: Remedies
) -> FitVerdict:
    """`gap` is how far training is ahead, as a multiple of what is allowed."""
    if gap > (2 if weak_in_training else 1):
        return FitVerdict(verdict="overfit", reason=f"{scores}: {remedies.overfit}")
    if weak_held_out or (weak_in_training and gap < -1):
        return FitVerdict(verdict="underfit", reason=f"{scores}: {remedies.underfit}")
    reason = f"{scores}: it has learned something real, and holds up on new rows."
    return FitVerdict(verdict="good", reason=reason)
