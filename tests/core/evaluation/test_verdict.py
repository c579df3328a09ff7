import numpy as np
import pytest

from core.artifact.results import RegressionStats, outcome_of
from core.evaluation.metrics import metrics_of
from core.evaluation.verdict import Remedies, judge
from core.families.catalog import family_for
from core.families.gaussian import Gaussian
from core.tables.columns import Column
from core.terms.target import Target
from tests.core.helpers import fit

RIDGE = fit({"x": [1, 2, 4], "y": [1, 2, 3]}, "ridge")


def classified(accuracy, classes):
    """The metrics of equally common classes, each right in this share of its rows."""
    actual = np.repeat(np.arange(classes), 100)
    said = np.where(np.arange(len(actual)) % 100 < accuracy, actual, (actual + 1) % classes)
    chances = np.where(said[:, None] == np.arange(classes), 0.9, 0.1 / (classes - 1))
    target = Target(
        column=Column(name="y", type="number"),
        family=family_for("logistic", classes, None),
        classes=tuple(range(classes)),
    )
    return metrics_of(outcome_of(actual, chances, np.ones(len(actual))), target, 1, 0.5)


def regressed(r2):
    errors = RegressionStats(rows=100, weight=100, mean=0, scatter=1, squared=1 - r2, absolute=1)
    return metrics_of(
        errors, Target(column=Column(name="y", type="number"), family=Gaussian()), 1, 0.5
    )


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("seen", "unseen", "verdict"), [(90, 80, "overfit"), (60, 58, "underfit"), (92, 91, "good")]
)
def test_classifiers(classes, seen, unseen, verdict):
    scores = (classified(accuracy, classes) for accuracy in (seen, unseen, 100 // classes))
    assert judge(*scores, Remedies(), {}).verdict == verdict


@pytest.mark.parametrize(
    ("seen", "unseen", "verdict", "remedy"),
    [
        (0.9, 0.7, "overfit", "'lambda'"),
        (0.25, -0.4, "overfit", "'features'"),
        (0.2, 0.08, "underfit", "'degree'"),
        (0.8, 0.78, "good", ""),
    ],
)
def test_regressions(seen, unseen, verdict, remedy):
    found = judge(regressed(seen), regressed(unseen), regressed(0), Remedies.of(RIDGE.record), {})
    assert found.verdict == verdict and remedy in found.reason


def test_nothing_is_known_without_held_out_rows():
    assert judge(regressed(0.9), None, regressed(0), Remedies(), {}).verdict == "unknown"


def test_the_remedy_names_only_settings_that_apply():
    bayes = fit({"x": [1, 2, 4], "y": [0, 1, 1]}, "naive_bayes")
    assert "'lambda'" not in "".join(Remedies.of(bayes.record))
    unfinished = fit(
        {"x": [1, 2, 4], "y": [1, 2, 3]}, "linear", solver="batch", learning_rate=0.01, max_epochs=2
    )
    assert "'max_epochs'" in Remedies.of(unfinished.record).underfit
