"""A classifier at every threshold: ROC, precision-recall, calibration, and a table."""

import numpy as np

from core.artifact.results import ClassificationStats, ScoreCounts
from core.evaluation.figures import Curves, ThresholdRow
from core.evaluation.metrics import counts_at_each_score, named, scores_from_counts
from core.settings import Label

_POINTS = 100
_CALIBRATION_BINS = 10


def curves_of(tally: ScoreCounts, label: Label) -> Curves:
    roc: list[tuple[float, float]] = []
    precision_recall: list[tuple[float, float]] = []
    if tally.positives.any() and tally.negatives.any():
        counts = counts_at_each_score(tally)[:, ::-1]
        precision, recall, specificity, *_ = np.nan_to_num(scores_from_counts(counts, 1))
        travelled = recall + 1 - specificity
        shown = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _POINTS)))
        shown = shown[shown < len(travelled)]
        roc = [(0.0, 0.0), *zip(1 - specificity[shown], recall[shown], strict=True)]
        precision_recall = [*zip(recall[shown], precision[shown], strict=True)]
    return Curves(
        label=label, roc=roc, precision_recall=precision_recall, calibration=calibration(tally)
    )


def calibration(tally: ScoreCounts) -> list[tuple[float, float, float]]:
    """(mean probability, observed share, rows), in bins of about equally many rows."""
    weight = tally.positives + tally.negatives
    bins = ((np.cumsum(weight) - weight / 2) / weight.sum() * _CALIBRATION_BINS).astype(np.intp)
    sums = (np.bincount(bins, w).tolist() for w in (weight * tally.scores, tally.positives, weight))
    return [
        (said / rows, seen / rows, rows) for said, seen, rows in zip(*sums, strict=True) if rows
    ]


def threshold_table(stats: ClassificationStats, beta: float) -> list[ThresholdRow]:
    def row(threshold: float) -> ThresholdRow:
        (rejections, false_alarms), (misses, hits) = stats.confusion(threshold)
        counts = np.array([hits, false_alarms, misses, rejections])
        accuracy = (hits + rejections) / counts.sum()
        scores = named(scores_from_counts(counts, beta))
        return ThresholdRow(threshold=threshold, accuracy=accuracy, **scores)

    return [row(step / 20) for step in range(1, 20)]
