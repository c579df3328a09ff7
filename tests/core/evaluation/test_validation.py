"""Splits, validation models and the choice of λ."""

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict

from core import training
from core.evaluation.assessment import assess
from core.evaluation.scheme import scheme_for, split_for
from core.execution.passes import Runner, ThisMachine
from core.fitting.data import TrainingData
from core.settings import Settings
from tests.core.helpers import codes, estimates, fit, table_of
from tests.core.samples import mixed

COLUMNS = mixed(seed=2, rows=200)
NUMBERS = np.column_stack([COLUMNS[name] for name in "abc"])


def examples_of(cells, type="linear", target="y", **settings):
    request = Settings.model_validate({"type": type, "target": target, **settings}).with_defaults()
    return TrainingData.of(table_of(cells), request, ThisMachine())


def split_of(data):
    return split_for(data, scheme_for(data))


@pytest.mark.parametrize(
    ("type", "target"),
    [("linear", "y"), ("lasso", "y"), ("logistic", "flag"), ("naive_bayes", "kind")],
)
def test_changing_held_out_rows_changes_nothing_in_their_validation_model(type, target):
    settings = {
        "features": ["a", "b", "colour"],
        "columns": {"a": {"knots": 2}} if type == "lasso" else {},
    }
    before = examples_of(COLUMNS, type, target, **settings)
    split = split_of(before)
    held_out = split.held_out_rows(split.folds[0])
    changes = {"a": 1e6, "b": None, "colour": "mauve", target: COLUMNS[target][0]}
    changed = COLUMNS | {
        name: np.where(held_out, new, COLUMNS[name]) for name, new in changes.items()
    }
    validation_models = [
        training.fit(data, split.training_rows(split.folds[0]), Runner()).predictor
        for data in (before, examples_of(changed, type, target, **settings))
    ]
    assert validation_models[0].model_dump_json(exclude={"plan": {"inputs"}}) == validation_models[
        1
    ].model_dump_json(exclude={"plan": {"inputs"}})


def test_validation_figures_are_those_of_cross_validation():
    folds = PredefinedSplit(split_of(examples_of(COLUMNS, features=list("abc"))).fold_of_row)
    errors = COLUMNS["y"] - cross_val_predict(LinearRegression(), NUMBERS, COLUMNS["y"], cv=folds)
    found = assess(fit(COLUMNS, "linear", features=list("abc")))
    assert found.validation.mse == approx(np.mean(errors**2), rel=1e-10)
    assert [row.row for row in found.worst_rows] == np.argsort(-abs(errors))[:10].tolist()
    assert len(found.spread.folds) == 5


@pytest.mark.parametrize(("type", "target"), [("ridge", "y"), ("lasso", "y"), ("logistic", "flag")])
def test_the_curve_is_the_held_out_loss_and_lambda_its_lowest_point(type, target):
    settings = {"features": list("abc"), "standardize": False}
    data, y = examples_of(COLUMNS, type, target, **settings), COLUMNS[target]
    folds = PredefinedSplit(data.splitter.for_tuning(data.usable).fold_of_row)
    summary = fit(COLUMNS, type, target, **settings).summary
    best = min(summary.path.points, key=lambda point: point.loss)
    assert summary.settings.lambda_ == best.lambda_
    if type == "logistic":
        peer = LogisticRegression(C=1 / (320 * best.lambda_), tol=1e-10)
        shares = cross_val_predict(peer, NUMBERS, y, cv=folds, method="predict_proba")
        loss = -np.log(shares[np.arange(200), y * 1]).mean()
    else:
        peer = Ridge(320 * best.lambda_) if type == "ridge" else Lasso(best.lambda_, tol=1e-12)
        loss = np.mean((cross_val_predict(peer, NUMBERS, y, cv=folds) - y) ** 2) / 2
    assert best.loss == approx(loss, rel=1e-5)


@pytest.mark.parametrize("type", ["ridge", "lasso"])
def test_the_path_reaches_a_small_column_beside_large_useless_ones(type):
    noise = np.random.default_rng(0).normal(0, 1e7, (8, 200))
    columns = {f"n{n}": one for n, one in enumerate(noise)} | {"a": COLUMNS["a"], "y": COLUMNS["y"]}
    exact = estimates(fit(columns, "linear"))["a"]
    assert estimates(fit(columns, type, standardize=False))["a"] == approx(exact, rel=0.1)


def test_few_rows_choose_lambda_leaving_one_out_and_skip_validation():
    x, y = NUMBERS[:12], COLUMNS["y"][:12]
    model = fit(dict(zip("abc", x.T, strict=True)) | {"y": y}, "ridge", standardize=False)
    best = min(model.summary.path.points, key=lambda point: point.loss)
    said = cross_val_predict(Ridge(22 * best.lambda_), x, y, cv=LeaveOneOut())
    assert best.loss == approx(np.mean((said - y) ** 2) / 2, rel=1e-5)
    assert ("validation_skipped", None) in codes(model)
    assert (assess(model).validation, assess(model).fit.verdict) == (None, "unknown")


def test_the_one_standard_error_rule_removes_a_useless_column():
    summary = fit(COLUMNS, "lasso", features=list("abc"), lambda_rule="one_standard_error").summary
    best = min(summary.path.points, key=lambda point: point.loss)
    within = [p.lambda_ for p in summary.path.points if p.loss <= best.loss + best.std_error]
    assert summary.settings.lambda_ == max(within) > best.lambda_
    assert (summary.selection.kept, summary.selection.removed) == (["a", "b"], ["c"])


@pytest.mark.parametrize("validation", [{"folds": 4}, {"holdout": 0.25}])
def test_folds_are_stratified(validation):
    split = split_of(examples_of(COLUMNS, "logistic", "kind", validation=validation))
    for fold in split.folds:
        for kind, rows in zip(*np.unique(COLUMNS["kind"], return_counts=True), strict=True):
            assert abs((COLUMNS["kind"][split.held_out_rows(fold)] == kind).sum() - rows / 4) <= 1


@pytest.mark.parametrize("validation", [{"folds": 4}, {"holdout": 0.25}])
def test_time_only_runs_forward_and_groups_stay_whole(validation):
    day = np.random.default_rng(0).integers(0, 30, 200)
    for by in ("time", "group"):
        data = examples_of(COLUMNS | {"day": day}, validation=validation | {by: "day"})
        outer = split_of(data)
        assert len(outer.folds) == validation.get("folds", 1)
        inner = data.splitter.for_tuning(outer.training_rows(outer.folds[-1]))
        for split in (outer, inner):
            for fold in split.folds:
                seen, unseen = day[split.training_rows(fold)], day[split.held_out_rows(fold)]
                assert seen.max() < unseen.min() if by == "time" else not {*seen} & {*unseen}


def test_a_large_table_holds_out_a_fifth():
    model = fit(mixed(rows=5_005), "linear", features=["a"])
    assert model.summary.settings.model_dump()["validation"] == {"holdout": 0.2}
    assert (assess(model).train.rows, assess(model).validation.rows) == (5_005, 1_001)


def test_rows_without_a_target_are_left_out_and_counted():
    model = fit(COLUMNS | {"y": np.where(np.arange(200) < 7, None, COLUMNS["y"])}, "linear")
    assert (model.summary.rows.used, model.summary.rows.left_out) == (193, 7)
    assert ("missing_target", "y") in codes(model)
