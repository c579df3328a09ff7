"""Overfit, underfit or good: the training, validation and baseline scores in one sentence."""

from core.evaluation.figures import FitVerdict, Metrics, RegressionMetrics
from core.evaluation.splits import FEWEST_ROWS

_R2_GAP, _WEAK_R2 = 0.1, 0.3
_ACCURACY_GAP, _AUC_GAP = 0.07, 0.07
_WEAK_AUC, _WEAK_ERROR_CUT = 0.7, 0.3
_POOR_ACCURACY, _POOR_ERROR_CUT = 0.65, 0.5

_FOR_OVERFIT = (
    "Use a penalised type such as 'lasso' or raise 'lambda', use fewer 'features', or add rows."
)
_FOR_UNDERFIT = (
    "Add columns that say more, let it bend with 'degree', 'knots' or 'interactions', "
    "lower 'lambda', or try type 'auto'."
)


def judge(train: Metrics, validation: Metrics | None, baseline: Metrics) -> FitVerdict:
    if validation is None:
        reason = f"No rows were held out. Train on {FEWEST_ROWS} rows or more, with 'validation'."
        return FitVerdict(verdict="unknown", reason=reason)
    if isinstance(validation, RegressionMetrics):
        assert isinstance(train, RegressionMetrics)
        if train.r2 is None or validation.r2 is None:
            return FitVerdict(verdict="unknown", reason="The target does not vary.")
        scores = f"R² is {train.r2:.2f} in training and {validation.r2:.2f} on held-out rows"
        gap = (train.r2 - validation.r2) / _R2_GAP
        return _verdict(scores, gap, validation.r2 < _WEAK_R2, train.r2 < _WEAK_R2)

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
    if train.roc_auc is not None and validation.roc_auc is not None:
        scores += f", and AUC {train.roc_auc:.2f} and {validation.roc_auc:.2f}"
        gap = max(gap, (train.roc_auc - validation.roc_auc) / _AUC_GAP)
    return _verdict(scores, gap, is_weak(unseen, validation.roc_auc), is_weak(seen, train.roc_auc))


def _verdict(scores: str, gap: float, weak_held_out: bool, weak_in_training: bool) -> FitVerdict:
    """`gap` is how far training is ahead, as a multiple of what is allowed."""
    if gap > (2 if weak_in_training else 1):
        reason = f"{scores}: the model has learned noise in its training rows. {_FOR_OVERFIT}"
        return FitVerdict(verdict="overfit", reason=reason)
    if weak_held_out:
        reason = f"{scores}: the model misses most of what drives the target. {_FOR_UNDERFIT}"
        return FitVerdict(verdict="underfit", reason=reason)
    return FitVerdict(
        verdict="good", reason=f"{scores}: it beats the baseline, and holds up on new rows."
    )
