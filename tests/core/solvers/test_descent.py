import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from core.errors import TrainingError
from tests.core.helpers import NO_VALIDATION, codes, estimates, fit, read

MODES = ["batch", "stochastic", "mini_batch"]
SIZES = np.arange(1000, 3001, 500)
EXACT = {"x": SIZES, "y": 50 + 0.1 * SIZES}


@pytest.mark.parametrize("solver", MODES)
def test_unscaled_data_needs_no_tuning(solver):
    model = fit(EXACT, "linear", solver=solver)
    assert estimates(model) == approx({"(intercept)": 50, "x": 0.1}, rel=1e-6)
    assert model.summary.convergence.distance < 1e-5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("solver", MODES)
def test_noisy_data_converges(solver, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1000, 3000, 100)
    y = 50 + 0.1 * x + random.normal(0, 10, 100)
    model = fit({"x": x, "y": y}, "linear", solver=solver)
    optimal = np.polyfit(x, y, 1, full=True)[1][0] / 200
    assert model.summary.convergence.optimal_cost == approx(optimal)
    assert optimal * (1 - 1e-9) <= model.summary.convergence.cost[-1] <= optimal * 1.0005
    assert model.results.validation.rows == 100


@pytest.mark.parametrize("solver", MODES)
def test_too_high_a_rate_fails_with_one_that_does_not(solver):
    with pytest.raises(TrainingError) as failure:
        fit(EXACT, "linear", solver=solver, standardize=False, learning_rate=0.1)
    assert failure.value.code == "diverged"
    rate = float(re.search(r"(\S+) would work", failure.value.detail)[1])
    model = fit(
        EXACT, "linear", solver=solver, standardize=False, learning_rate=rate, max_epochs=20
    )
    assert model.summary.convergence.cost[-1] < np.mean(EXACT["y"] ** 2) / 20


@pytest.mark.parametrize("solver", MODES)
def test_the_advised_rate_converges(solver):
    houses = read(Path(__file__).parents[3] / "examples" / "houses.csv")
    settings = {"solver": solver, "validation": {"folds": 2}}
    with pytest.raises(TrainingError) as failure:
        fit(houses, "linear", "price", learning_rate=5, **settings)
    rate = float(re.search(r"(\S+) would work, or leave it out", failure.value.detail)[1])
    descended = fit(houses, "linear", "price", learning_rate=rate, **settings).summary
    exact = fit(houses, "linear", "price", **NO_VALIDATION).summary
    assert descended.convergence.converged and descended.settings.learning_rate == rate
    assert descended.convergence.cost[-1] == approx(exact.convergence.cost[-1], rel=5e-4)


def test_where_no_rate_converges_none_is_said_to():
    with pytest.raises(TrainingError, match=r"only with 'max_epochs'.*Set 'standardize'"):
        fit(EXACT, "linear", solver="batch", standardize=False, learning_rate=0.1)


def test_the_rate_that_a_schedule_reports_converges_when_it_is_sent_back():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    columns, settings = {"x": x, "y": x + noise}, {"solver": "stochastic", **NO_VALIDATION}
    rate = fit(columns, "linear", **settings).summary.settings.learning_rate
    again = fit(columns, "linear", learning_rate=rate, max_epochs=50, tolerance=5e-4, **settings)
    assert again.summary.convergence.converged


def test_an_unfinished_fit_fails_unless_the_caller_set_the_epochs():
    with pytest.raises(TrainingError, match="standardize") as failure:
        fit(EXACT, "linear", solver="batch", standardize=False)
    assert failure.value.code == "not_converged"
    model = fit(EXACT, "linear", solver="batch", standardize=False, max_epochs=5)
    assert (model.summary.convergence.converged, model.summary.convergence.iterations) == (False, 5)
    assert ("not_converged", None) in codes(model)
    assert model.summary.coefficients[1].std_error is None


@pytest.mark.parametrize(
    "settings", [{"solver": "batch"}, {"solver": "mini_batch", "batch_size": 5}]
)
def test_the_steps_are_the_textbooks(settings):
    z, theta, costs = (
        np.column_stack([np.ones(5), (SIZES - SIZES.mean()) / SIZES.std()]),
        np.zeros(2),
        [],
    )
    for _ in range(4):
        theta -= 0.1 * (z.T @ (z @ theta - EXACT["y"]) / 5 + 2 * 0.5 * theta * [0, 1])
        costs.append(np.mean((z @ theta - EXACT["y"]) ** 2) / 2 + 0.5 * theta[1] ** 2)
    model = fit(EXACT, "ridge", lambda_=0.5, learning_rate=0.1, max_epochs=4, **settings)
    assert_allclose(model.summary.convergence.cost, costs, rtol=1e-12)
    assert estimates(model)["x"] == approx(theta[1] / SIZES.std())


@pytest.mark.parametrize("solver", MODES)
@pytest.mark.parametrize(
    ("file", "type", "target", "settings"),
    [
        ("prostate.data", "linear", "lpsa", {"exclude": ["train"]}),
        ("prostate.data", "lasso", "lpsa", {"exclude": ["train"]}),
        ("SAheart.data", "logistic", "chd", {}),
        ("SAheart.data", "logistic", "chd", {"lambda_": 0}),
        ("winequality-red.csv", "ridge", "quality", {}),
        ("winequality-red.csv", "logistic", "quality", {}),
        ("Telco-Customer-Churn.csv", "logistic", "Churn", {}),
    ],
)
def test_automatic_settings_reach_the_optimum(shared_data, file, type, target, settings, solver):
    table = read(shared_data / file)
    exact = fit(table, type, target, **settings, **NO_VALIDATION).summary.convergence
    ours = fit(table, type, target, solver=solver, **settings, **NO_VALIDATION).summary.convergence
    assert ours.converged
    assert ours.cost[-1] == approx(exact.cost[-1], rel=1e-3)
