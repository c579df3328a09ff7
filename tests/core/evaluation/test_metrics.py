"""Every figure beside scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from sklearn import metrics as sk

from core.artifact.results import ScoreCounts
from core.errors import InputError
from core.evaluation.assessment import assess
from core.evaluation.metrics import roc_auc
from core.evaluation.thresholds import chosen_threshold
from core.settings import ThresholdRule
from tests.core.helpers import evaluate_records, fit, outputs, records, table_of
from tests.core.samples import mixed

# Few distinct rows, so that probabilities tie.
COLUMNS = mixed(seed=5, rows=400) | {"w": np.random.default_rng(5).uniform(0.2, 3, 400)}
COLUMNS["a"], COLUMNS["w"] = COLUMNS["a"].round(), COLUMNS["w"] / COLUMNS["w"].mean()
ROWS = records(COLUMNS)


def trained(type, target, weighted=False, **settings):
    table = table_of(COLUMNS, chunk_rows=150)
    return fit(
        table, type, target, features=["a", "colour"], weights="w" if weighted else None, **settings
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_regression(weighted):
    model = trained("ridge", "y", weighted)
    pair, weight = (COLUMNS["y"], outputs(model, ROWS)), COLUMNS["w"] if weighted else None
    peers = (sk.mean_squared_error, sk.root_mean_squared_error, sk.mean_absolute_error, sk.r2_score)
    for ours in (assess(model).train, evaluate_records(model, ROWS)):
        expected = [peer(*pair, sample_weight=weight) for peer in peers]
        assert [ours.mse, ours.rmse, ours.mae, ours.r2] == approx(expected, rel=1e-12)
        assert ours.rows == 400
    assert assess(model).baseline.r2 == approx(0, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("target", "threshold"), [("flag", None), ("flag", 0.3), ("kind", None)])
def test_classification(target, threshold, weighted):
    model = trained("logistic", target, weighted)
    shares, binary = outputs(model, ROWS), target == "flag"
    actual = np.searchsorted(model.summary.classes, COLUMNS[target])
    said = (shares[:, 1] >= (threshold or 0.5)).astype(int) if binary else shares.argmax(axis=1)
    by = {"sample_weight": COLUMNS["w"] if weighted else None}
    ranked = (actual, shares[:, 1]) if binary else (np.eye(3)[actual], shares)

    def scores(average):
        common = {"average": average, "zero_division": 0, **by}
        three = sk.precision_recall_fscore_support(actual, said, **common)[:3]
        return [*three, sk.fbeta_score(actual, said, beta=2, **common)]

    def four(figures):
        return [figures.precision or 0, figures.recall, figures.f1, figures.f_beta]

    recalls = sk.recall_score(actual, said, average=None, **by)
    rejections, false_alarms = sk.multilabel_confusion_matrix(actual, said, **by)[:, 0].T
    specificity = rejections / (rejections + false_alarms)
    expected = {
        "accuracy": sk.accuracy_score(actual, said, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(actual, said, **by),
        "specificity": specificity[1] if binary else specificity.mean(),
        "g_mean": recalls.prod() ** (1 / len(recalls)),
        "mcc": sk.matthews_corrcoef(actual, said, **by),
        "roc_auc": sk.roc_auc_score(*ranked, **by),
        "average_precision": sk.average_precision_score(*ranked, **by),
        "log_loss": sk.log_loss(actual, shares, **by),
        "brier": sk.brier_score_loss(actual, ranked[1], **by),
    }
    for ours in (assess(model, 2, threshold).train, evaluate_records(model, ROWS, 2, threshold)):
        assert {name: getattr(ours, name) for name in expected} == approx(expected, rel=1e-11)
        assert four(ours) == approx(scores("binary" if binary else "macro"), rel=1e-11)
        for average in ("macro", "weighted", "micro"):
            assert four(getattr(ours, average)) == approx(scores(average), rel=1e-11)
        assert_allclose([four(one) for one in ours.per_class.values()], np.transpose(scores(None)))
        assert_allclose(ours.confusion.matrix, sk.confusion_matrix(actual, said, **by))


@pytest.mark.parametrize("type", ["additive", "ridge", "linear"])
def test_the_training_r2_is_measured_from_the_mean(type):
    y = COLUMNS["y"] + 1_000
    model = fit(COLUMNS | {"y": y}, type, features=["a", "b"])
    assert assess(model).train.r2 == approx(sk.r2_score(y, outputs(model, ROWS)))


def test_an_undefined_figure_is_null():
    model = trained("logistic", "flag")
    assert assess(model, threshold=1).train.precision is None
    assert evaluate_records(model, [ROWS[0]]).roc_auc is None
    assert evaluate_records(trained("linear", "y"), [ROWS[0]]).r2 is None


@pytest.mark.parametrize("beta", [0.5, 2])
def test_the_best_threshold_beats_every_other(beta):
    random = np.random.default_rng(0)
    scores = random.random(200).round(2)
    actual = random.random(200) < scores
    chosen = chosen_threshold(
        ScoreCounts.of(scores, actual * 1.0, ~actual * 1.0), ThresholdRule(beta=beta)
    )
    best = max(sk.fbeta_score(actual, scores >= cut, beta=beta) for cut in np.unique(scores))
    assert sk.fbeta_score(actual, scores >= chosen, beta=beta) == approx(best)


def test_a_threshold_for_a_beta_is_chosen_on_held_out_rows():
    model = trained("logistic", "flag", threshold={"beta": 2})
    assert model.summary.settings.threshold < 0.5
    others = [row.f_beta for row in assess(model, beta=2).thresholds]
    # At the very threshold, the figures are of cuts that other rows chose.
    beside = np.nextafter(model.predictor.threshold, 1)
    assert assess(model, beta=2, threshold=beside).validation.f_beta >= max(others)


def test_a_thinned_tally_keeps_round_thresholds_exact_and_the_area_close():
    random = np.random.default_rng(0)
    scores = random.random(50_000)
    actual = random.random(50_000) < scores
    thin = ScoreCounts.of(scores, actual * 1.0, ~actual * 1.0).thinned(5_000)
    assert len(thin.scores) <= 5_000
    assert thin.positives[thin.scores >= 0.317].sum() == actual[scores >= 0.317].sum()
    assert roc_auc(thin) == approx(sk.roc_auc_score(actual, scores), abs=1e-5)


def test_evaluation_names_a_class_that_the_model_does_not_know():
    with pytest.raises(InputError, match=r"row 1.*'huge' is not one of the model's classes"):
        evaluate_records(trained("logistic", "kind"), [ROWS[0], ROWS[1] | {"kind": "huge"}])
