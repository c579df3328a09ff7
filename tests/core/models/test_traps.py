"""Ordinary tables on which a plausible shortcut gives a wrong answer in silence."""

from datetime import date, timedelta

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx

from core.errors import TrainingError
from core.evaluation.assessment import assess
from tests.core.helpers import NO_VALIDATION, codes, estimates, fit, outputs, predict, records


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noise(random, count, rows):
    return {f"noise{n}": column for n, column in enumerate(random.normal(size=(count, rows)))}


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("type", ["ridge", "lasso", "elastic_net", "logistic"])
def test_lambda_reaches_what_lies_between_correlated_columns(random, type, wide):
    rows = 3_000 if wide else 300
    cost, profit, error = random.normal(size=(3, rows))
    columns = noise(random, 4, rows) | {"cost": cost, "revenue": cost + 0.01 * profit}
    columns |= {"shop": [f"shop {n % 550}" for n in range(rows)]} if wide else {}
    y = profit + 0.1 * error
    train = assess(
        fit(columns | {"y": y > 0 if type == "logistic" else y}, type, **NO_VALIDATION)
    ).train
    assert (train.accuracy if type == "logistic" else train.r2) > 0.9


@pytest.mark.parametrize("type", ["ridge", "lasso"])
def test_lambda_reaches_the_square_of_a_year(random, type):
    year = random.integers(1990, 2021, 300)
    y = ((year - 2005) / 8) ** 2 + random.normal(0, 0.1, 300)
    model = fit(
        noise(random, 4, 300) | {"year": year, "y": y}, type, columns={"year": {"degree": 2}}
    )
    assert assess(model).validation.r2 > 0.95


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_an_elastic_net_fits_a_target_in_any_unit(random, unit):
    columns = noise(random, 4, 300)
    y = unit * (2 * columns["noise0"] - columns["noise1"] + random.normal(size=300))
    assert estimates(fit(columns | {"y": y}, "elastic_net"))["noise0"] == approx(2 * unit, rel=0.1)


@pytest.mark.parametrize("by", ["time", "group"])
def test_a_class_that_a_fold_has_not_seen_does_not_choose_lambda(random, by):
    x = random.normal(size=300)
    y = np.append(np.digitize(x + random.normal(0, 0.1, 300), [-0.5, 0.5])[:-5], [3] * 5)
    columns = {"x": x, "week": np.arange(300) // 10, "y": y}
    model = fit(columns, "logistic", features=["x"], validation={by: "week"})
    assert assess(model).train.accuracy > 0.85


def test_a_rare_level_that_separates_is_found_in_a_long_table(random):
    x, level = random.normal(size=20_000), random.choice(["a", "b"], 20_000).astype(object)
    y = x + random.logistic(size=20_000) > 0
    level[[77, 5_011, 9_050]], y[[77, 5_011, 9_050]] = "rare", True
    with pytest.raises(TrainingError, match="separated by 'g':"):
        fit({"x": x, "g": level, "y": y}, "logistic", lambda_=0)


def test_a_far_outlier_is_not_separation(random):
    x = random.normal(size=500)
    y = x + random.logistic(size=500) > 0
    expected = sm.Logit(y, sm.add_constant(x)).fit(disp=False).params[1]
    model = fit({"x": [*x, 999_999_999.0], "y": np.append(y, True)}, "logistic", lambda_=0)
    assert estimates(model)["x"] == approx(expected, rel=1e-3)


def test_balancing_classes_adds_no_evidence(random):
    columns, y = noise(random, 3, 4_000), random.random(4_000) < 0.02
    x, balance = sm.add_constant(np.transpose([*columns.values()])), 1 / np.bincount(y)[y * 1]
    peer = sm.GLM(y, x, sm.families.Binomial(), var_weights=balance).fit(cov_type="HC0", tol=1e-14)
    summary = fit(columns | {"y": y}, "logistic", lambda_=0, class_weight="balanced").summary
    assert_allclose([term.std_error for term in summary.coefficients], peer.bse, rtol=1e-6)
    assert summary.inference is None


def test_names_in_a_small_table_do_not_displace_real_columns():
    size, north = np.arange(50, 170, 10), np.arange(12) % 2
    columns = {
        "house": [f"H{n}" for n in range(12)],
        "area": np.array(["a", "b"])[north],
        "size": size,
    }
    model = fit(columns | {"y": 2 * size + 100 * north}, "linear")
    assert estimates(model) == approx({"(intercept)": 0, "size": 2, "area=b": 100}, abs=1e-9)
    assert ("id_column", "house") in codes(model)


@pytest.mark.parametrize("scale", [1e-3, 1_000])
def test_weights_that_are_not_counts_mean_the_same_at_any_scale(random, scale):
    x, error = random.normal(size=(2, 400))
    weight, days = (
        random.uniform(0.5, 1.5, 400),
        [date(2023, 1, 1) + timedelta(n) for n in range(400)],
    )
    y = x + error + [5 * (day.weekday() == 6) for day in days]
    columns = {"x": x, "day": [day.isoformat() for day in days], "w": weight * scale, "y": y}
    assert "weekday(day)=Sun" in estimates(fit(columns, "ridge", weights="w", **NO_VALIDATION))
    peer, model = (
        sm.WLS(y, sm.add_constant(x), weight).fit(),
        fit(columns, "linear", features=["x"], weights="w"),
    )
    terms = model.summary.coefficients
    assert_allclose(
        [[term.std_error, term.robust_std_error] for term in terms], np.c_[peer.bse, peer.HC1_se]
    )
    assert assess(model).train.adjusted_r2 == approx(peer.rsquared_adj)


def test_to_naive_bayes_a_missing_number_is_no_evidence(random):
    y = np.arange(200) % 5 == 0
    x, z = 10 * y + random.normal(size=200), y + random.normal(size=200)
    both, alone = (fit({"x": x, "z": z, "y": y}, "naive_bayes", features=f) for f in (None, ["z"]))
    assert_allclose(outputs(both, [{"x": None, "z": 2}]), outputs(alone, [{"z": 2}]))
    known = np.arange(200) % 3 > 0
    incomplete = fit({"x": np.where(known, x, None), "y": y}, "naive_bayes").summary.likelihoods[1]
    assert (incomplete.mean, incomplete.variance) == approx(
        (x[known & y].mean(), x[known & y].var())
    )


def test_the_baseline_of_a_time_split_knows_only_the_past():
    columns = {"t": np.arange(100), "y": np.arange(100)}
    found = assess(fit(columns, "linear", features=[], validation={"time": "t", "holdout": 0.2}))
    assert found.baseline.mae == found.validation.mae == approx(89.5 - 39.5)


def test_groups_with_other_base_rates_do_not_drag_down_the_auc(random):
    group, x = np.arange(1_000) % 5, random.normal(size=1_000)
    y = 0.7 * x + 1.5 * (group - 2) + random.logistic(size=1_000) > 0
    model = fit({"x": x, "g": group, "y": y}, "logistic", features=["x"], validation={"group": "g"})
    assert assess(model).validation.roc_auc > 0.6


@pytest.mark.parametrize("seed", range(5))
def test_uneven_groups_give_the_folds_and_the_share_that_were_asked(random, seed):
    columns = noise(random, 1, 300) | {
        "g": np.repeat(range(5), [200, 40, 30, 20, 10]),
        "y": random.normal(size=300),
    }
    folds, holdout = (
        assess(fit(columns, "linear", seed=seed, validation={"group": "g", **scheme}))
        for scheme in ({"folds": 5}, {"holdout": 0.2})
    )
    assert len(folds.spread.folds) == 5
    assert 40 <= holdout.validation.rows <= 80


def test_a_level_called_missing_keeps_its_own_coefficient():
    model = fit({"g": ["a", "a", "(missing)", None], "y": [0, 0, 4, 8]}, "linear")
    assert sorted(term.estimate for term in model.summary.coefficients) == approx([0, 4, 8])


def test_levels_that_tie_are_kept_up_to_the_limit():
    columns = {"g": list("abcdef") * 2, "y": [1, 2, 3, 4, 5, 7] * 2}
    model = fit(columns, "linear", columns={"g": {"max_levels": 4}})
    assert outputs(model, records(columns)[:6]) == approx([1, 2, 3, 4, 6, 6])


def test_a_stray_class_is_named():
    model = fit({"x": range(60), "y": ["Yes", "No"] * 29 + ["Yse", "No"]}, "naive_bayes")
    assert ("rare_classes", "y") in codes(model)
    assert predict(model, {"x": 1})[0]["value"] != "Yse"


def test_numbers_too_large_to_square_name_their_column():
    with pytest.raises(TrainingError, match="'x'"):
        fit({"x": [1.5, 1.7e308, -1.7e308], "y": [1, 2, 3]}, "ridge")
