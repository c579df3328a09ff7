"""The short cuts along a path of λs change no answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from core.execution.passes import ThisMachine
from core.fitting.data import TrainingData
from core.settings import Settings
from core.solvers.quadratic import best_step
from core.solvers.systems import RidgeSystems
from tests.core.helpers import NO_VALIDATION, estimates, fit, table_of


def correlated(random, rows, terms):
    return random.normal(size=(rows, terms)) + random.normal(size=(rows, 1))


def named(x, y):
    return {f"x{j}": column for j, column in enumerate(x.T)} | {"y": y}


@pytest.mark.parametrize("seed", range(3))
def test_one_reduction_solves_every_lambda(seed):
    random = np.random.default_rng(seed)
    x, weights = correlated(random, 400, 200), random.uniform(0.1, 10, 200)
    weights[[0, 7]] = 0
    systems, right = RidgeSystems(x.T @ x, weights, lasts=True), random.normal(size=200)
    for strength in np.geomspace(1e4, 1e-8, 7):
        expected = np.linalg.solve(x.T @ x + np.diag(strength * weights), right)
        assert_allclose(systems.solve(strength, right), expected, atol=1e-10)


def test_a_ridge_path_over_columns_of_vastly_different_sizes():
    random = np.random.default_rng(0)
    x = correlated(random, 600, 160)
    y, sizes = x[:, 0] + x[:, -1] + random.normal(0, 0.1, 600), np.geomspace(1e-6, 1e8, 160)
    found = estimates(fit(named(x * sizes, y), "ridge", standardize=False, **NO_VALIDATION))
    assert [found["x0"] * 1e-6, found["x159"] * 1e8] == approx([1, 1], abs=0.05)


def test_an_l1_step_ends_only_where_no_condition_is_violated():
    random = np.random.default_rng(0)
    x = correlated(random, 2_000, 600)
    hessian, l1 = x.T @ x / 2_000, np.full(600, 1e-3)
    gradient = -hessian @ random.normal(size=600)
    for tolerance in (1e-2, 1e-3, 1e-6):
        theta = best_step(hessian, gradient, np.zeros(600), l1, tolerance)
        left = gradient + hessian @ theta + l1 * np.sign(theta)
        assert (abs(left) - l1 * (theta == 0)).max() <= tolerance * 1.001


def test_an_elastic_net_on_hundreds_of_correlated_columns():
    random = np.random.default_rng(0)
    x = correlated(random, 1_100, 500)
    y = x[:, :20] @ random.normal(size=20) + random.normal(0, 3, 1_100)
    asked = {"lambda_": 0.02, "l1_ratio": 0.5, "standardize": False} | NO_VALIDATION
    peer = ElasticNet(0.03, l1_ratio=1 / 3, tol=1e-9, max_iter=10**5, precompute=True).fit(x, y)
    found = [*estimates(fit(named(x, y), "elastic_net", **asked)).values()]
    assert_allclose(found[1:], peer.coef_, atol=1e-6)


@pytest.mark.parametrize("chunk_rows", [None, 700])
@pytest.mark.parametrize("classes", [2, 9])
def test_folds_that_borrow_a_hessian_reach_their_own_optimum(classes, chunk_rows):
    random = np.random.default_rng(classes)
    x = correlated(random, 1_500, 6)
    scores = x @ random.normal(size=(6, classes)) + random.gumbel(size=(1_500, classes))
    y = np.array([*"abcdefghi"])[scores.argmax(axis=1)]
    table = table_of(named(x, y), chunk_rows)
    points = fit(table, "logistic", standardize=False, **NO_VALIDATION).summary.path.points
    settings = Settings(type="logistic", target="y").with_defaults()
    data = TrainingData.of(table, settings, ThisMachine())
    folds = PredefinedSplit(data.splitter.for_tuning(data.usable).fold_of_row)
    for point, within in [(min(points, key=lambda one: one.loss), 1e-5), (points[6], 1e-3)]:
        peer = LogisticRegression(C=1 / (2_400 * point.lambda_), solver="newton-cg", tol=1e-10)
        shares = cross_val_predict(peer, x, y, cv=folds, method="predict_proba")
        assert point.loss == approx(-np.log(shares[y[:, None] == np.unique(y)]).mean(), rel=within)


@pytest.mark.parametrize("seed", range(6))
def test_a_ridge_finds_what_lies_between_two_columns_that_agree_to_six_digits(seed):
    random = np.random.default_rng(seed)
    x, between = np.exp(2 * random.normal(size=1_500)), random.normal(size=1_500)
    x = np.column_stack([x, x + 1e-6 * x.std() * between])
    y = between + random.normal(size=1_500)
    model = fit(named(x, y), "ridge", **NO_VALIDATION)
    peer = Ridge(3_000 * model.summary.settings.lambda_, solver="svd").fit(x / x.std(axis=0), y)
    assert estimates(model)["x1"] * x[:, 1].std() == approx(peer.coef_[1], rel=0.01)
    assert peer.coef_[1] * 1e-6 > 0.5


def test_descent_after_tuning_by_time_is_descent_at_that_lambda():
    random = np.random.default_rng(0)
    x, day = correlated(random, 900, 3), random.permutation(900)
    table = table_of(named(x, x[:, 0] + day / 300) | {"day": day}, chunk_rows=300)
    asked = {"solver": "mini_batch", "learning_rate": 0.02, "max_epochs": 5, "exclude": ["day"]}
    asked["validation"] = {"time": "day", "holdout": 0}
    tuned = fit(table, "ridge", **asked)
    given = fit(table, "ridge", lambda_=tuned.summary.settings.lambda_, **asked)
    assert estimates(tuned) == approx(estimates(given))
