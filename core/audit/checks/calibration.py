"""Do a classifier's probabilities come true?"""

from typing import NamedTuple

import numpy as np
from scipy import special

from core.artifact.results import ClassificationStats, ScoreCounts
from core.audit.context import Context
from core.audit.findings import (
    Advice,
    Finding,
    Limits,
    NotApplicableError,
    logistic_instead,
    setting,
)
from core.evaluation import curves

MEAN_GAP = Limits(warn=0.05, fail=0.1)


class _Gap(NamedTuple):
    """Between probabilities and outcomes: its mean, and Hosmer and Lemeshow's test."""

    mean: float
    statistic: float
    bins: int


def calibration(context: Context) -> Finding:
    outcome, names = context.results.validation, context.predictor.target.names
    if not names:
        raise NotApplicableError("It concerns probabilities, which a regression does not give.")
    if not isinstance(outcome, ClassificationStats):
        raise NotApplicableError("It needs held-out rows, and `validation` held out none.")
    gaps = dict(zip(names[-len(outcome.tallies) :], map(_gap, outcome.tallies), strict=True))
    name = max(gaps, key=lambda name: gaps[name].mean)
    gap = gaps[name]
    figures = gap.statistic, special.chdtrc(gap.bins, gap.statistic)
    evidence = outcome.rows * context.sample.evidence / len(context.sample)
    by_rows = special.chdtrc(gap.bins, gap.statistic * evidence / outcome.likeliest.sum())
    verdict = MEAN_GAP.grade(gap.mean, by_rows * len(gaps))
    text = f"On held-out rows, the probability of '{name}' is on average {100 * gap.mean:.1f} "
    text += "percentage points from the share that came true"
    if verdict == "pass":
        chance = ", which chance can explain" * bool(gap.mean >= MEAN_GAP.warn)
        return Finding(verdict, f"{text}{chance}.", *figures)
    text += ". Use it to rank rows, not as a chance."
    return Finding(verdict, text, *figures, [context.target], _advice(context))


def _gap(tally: ScoreCounts) -> _Gap:
    said, seen, rows = np.transpose(curves.calibration(tally))
    variance = np.maximum(said * (1 - said), 1e-12)
    statistic = rows @ ((seen - said) ** 2 / variance)
    return _Gap(rows @ abs(seen - said) / rows.sum(), statistic, len(rows))


def _advice(context: Context) -> Advice:
    settings = context.settings
    if settings.class_weight:
        text = "Leave `class_weight` out: it shifts probabilities on purpose."
        if len(context.predictor.target.classes) == 2:
            text += ' To catch more of the rare class, use `"threshold": {"beta": 2}`.'
        return Advice(text, {"class_weight": None})
    if settings.type == "naive_bayes":
        return logistic_instead(", which fits the probabilities themselves")
    if settings.lambda_ != "auto":
        return setting("lambda", "auto", ", to choose the penalty that calibrates best")
    return Advice("See to `linearity`, add `interactions`, or try type `auto`.")
