"""A walk is not learned by remembering its path, and a true trend is not doubted."""

import numpy as np
import pytest

from core.evaluation.assessment import assess
from tests.core.helpers import codes, fit, table_of
from tests.core.honesty.seeds import SEEDS, at_most

DAYS = (np.datetime64("2022-01-01") + np.arange(600)).astype(str)
T = np.arange(600) / 600


def walk(seed):
    return np.random.default_rng(seed).normal(size=600).cumsum()


def noise(seed):
    return np.random.default_rng([seed, 1]).normal(size=600)


def is_good(model):
    return assess(model).fit.verdict == "good"


@pytest.mark.parametrize("type", ["auto", "linear"])
def test_a_random_walk_is_not_good(type):
    assert at_most(0.05, (is_good(fit({"day": DAYS, "y": walk(seed)}, type)) for seed in SEEDS))


@pytest.mark.parametrize("type", ["auto", "linear"])
def test_a_true_trend_is_good(type):
    models = (fit({"day": DAYS, "y": 6 * T + noise(seed)}, type) for seed in SEEDS)
    assert at_most(0.05, (not is_good(model) for model in models))


def test_the_model_says_that_it_was_validated_on_later_rows_in_any_order_of_the_file():
    order = np.random.default_rng(0).permutation(600)
    model = fit({"day": DAYS[order], "y": walk(0)[order]}, "auto")
    assert model.summary.settings.validation.time == model.summary.request.validation.time == "day"
    assert ("validated_by_time", "day") in codes(model)


def test_one_walk_does_not_explain_another_though_the_date_is_no_feature():
    model = fit({"day": DAYS, "x": walk(1), "y": walk(2)}, "linear", features=["x"])
    assert model.summary.settings.validation.time == "day" and not is_good(model)


def test_a_walk_that_many_rows_a_day_share():
    day = np.arange(600) // 10
    model = fit({"day": DAYS[day], "y": walk(0)[day] + noise(0)}, "ridge")
    assert model.summary.settings.validation.time == "day" and not is_good(model)


@pytest.mark.parametrize(
    "signal",
    [
        20 * T**2,
        10 / (1 + np.exp(6 - 12 * T)),
        6 * T + 3 * (np.arange(600) % 7 > 4),
        10 * np.sin(10.32 * T),
        80 * np.sqrt(T),
    ],
    ids=["parabola", "growth", "weekends", "seasons", "steep start"],
)
def test_a_curve_with_independent_noise_keeps_its_shuffled_folds(signal):
    model = fit({"day": DAYS, "y": signal + noise(0)}, "ridge")
    assert model.summary.settings.validation.time is None


@pytest.mark.parametrize("lingers", [1, 5])
def test_three_years_of_seasons_are_good(lingers):
    day, errors = np.arange(1_095), np.random.default_rng(0).normal(size=1_095)
    y = 10 * np.sin(2 * np.pi * day / 365.25) + np.convolve(errors, np.ones(lingers), "same")
    model = fit({"day": (np.datetime64("2021-01-01") + day).astype(str), "y": y}, "ridge")
    assert is_good(model) and assess(model).validation.r2 > 0.8


def test_a_walk_by_year_and_one_with_clusters():
    order = np.random.default_rng(0).permutation(600)
    by_year = fit({"year": 1400 + order, "y": walk(0)[order]}, "ridge")
    clustered = fit(
        {"day": DAYS, "week": np.arange(600) // 7, "y": walk(0)}, "linear", cluster="week"
    )
    assert by_year.summary.settings.validation.time == "year" and not is_good(by_year)
    assert clustered.summary.settings.validation.time is not None and not is_good(clustered)


def test_a_real_effect_beside_errors_that_linger_is_good_on_later_rows():
    lingering = np.convolve(noise(0), np.ones(5), "same")
    model = fit({"day": DAYS, "x": noise(1), "y": 8 * noise(1) + lingering}, "ridge")
    assert model.summary.settings.validation.time == "day" and is_good(model)


@pytest.mark.parametrize(
    ("day", "settings", "cause"),
    [(DAYS, {"validation": {"folds": 5}}, "'x'"), (T, {}, "neighbouring rows")],
    ids=["asked for", "no date"],
)
def test_shuffled_folds_of_a_walk_cannot_be_believed(day, settings, cause):
    data = table_of({"x": day, "y": walk(0)})
    found = assess(fit(data, "ridge", columns={"x": {"knots": 20}}, **settings))
    assert found.validation.r2 > 0.8
    assert found.fit.verdict == "unknown" and cause in found.fit.reason
