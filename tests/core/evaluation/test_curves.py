import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from core.artifact.results import ClassificationStats
from core.evaluation.curves import curves_of, threshold_table

random = np.random.default_rng(0)
CHANCES = random.random(1000)
ACTUAL = random.random(1000) < CHANCES**2
VERDICTS = ClassificationStats.of(
    ACTUAL * 1.0, np.column_stack([1 - CHANCES, CHANCES]), np.ones(1000)
)


def rounded(points):
    return {(round(x, 9), round(y, 9)) for x, y in points}


def test_the_points_lie_on_the_whole_curves():
    curves = curves_of(VERDICTS.tallies[0], True)
    false_alarms, hits, _ = metrics.roc_curve(ACTUAL, CHANCES, drop_intermediate=False)
    precision, recall, _ = metrics.precision_recall_curve(ACTUAL, CHANCES)
    assert rounded(curves.roc) <= rounded(zip(false_alarms, hits, strict=True))
    assert rounded(curves.precision_recall) <= rounded(zip(recall, precision, strict=True))
    assert (curves.roc[0], curves.roc[-1]) == ((0, 0), (1, 1)) and len(curves.roc) > 50


def test_calibration_is_by_tenths_of_the_rows():
    seen, said = calibration_curve(ACTUAL, CHANCES, n_bins=10, strategy="quantile")
    found = np.array(curves_of(VERDICTS.tallies[0], True).calibration)
    assert found == pytest.approx(np.column_stack([said, seen, np.full(10, 100)]))


def test_the_threshold_table():
    for row in threshold_table(VERDICTS, beta=2):
        said = row.threshold <= CHANCES
        assert row.f_beta == pytest.approx(metrics.fbeta_score(ACTUAL, said, beta=2))
        assert row.accuracy == pytest.approx(metrics.accuracy_score(ACTUAL, said))
