"""Planted defects are caught, their advice clears them, and clean tables pass."""

import os
import re

import numpy as np
import pytest

from core.evaluation.assessment import assess
from tests.core.audit import tables
from tests.core.audit.tables import by_name, checks, clean, clean_classes, drawn, table
from tests.core.helpers import NO_VALIDATION, fit, read, table_of

SEEDS = range(int(os.environ.get("LINEAL_TEST_SEEDS", "20")))
FLAGGED = ("warn", "fail")


def nearly_always(outcomes):
    outcomes = list(outcomes)
    print(f"{sum(outcomes)} of {len(outcomes)}")
    return np.mean(outcomes) >= 0.95


def follow(data, name, type="linear", **settings):
    """The check, and the same check once its advice, or that which it points to, is followed."""
    data, request = table(data), {"type": type, **NO_VALIDATION, **settings}
    found = by_name(fit(data, **request).audit.diagnostics)
    before = found[name]
    if other := re.match(r"First follow the advice under `(\w+)`", before.advice):
        before = before.model_copy(update={"settings": found[other[1]].settings})
    return before, by_name(fit(data, **request | before.settings).audit.diagnostics)[name]


@pytest.mark.parametrize(
    ("planted", "name", "column"),
    [
        (tables.curved, "linearity", "b"),
        (tables.fanned, "homoscedasticity", "b"),
        (tables.collinear, "multicollinearity", "sum"),
        (tables.leaking, "leakage", "leak"),
    ],
)
def test_a_defect_is_caught_and_its_advice_clears_it(planted, name, column):
    pairs = [follow(planted(seed), name) for seed in SEEDS]
    assert nearly_always(found.verdict in FLAGGED and column in found.columns for found, _ in pairs)
    assert nearly_always(after.verdict == "pass" for _, after in pairs)


def test_a_fan_about_a_straight_line_points_to_robust_errors():
    found = [checks(tables.fanned_about_a_line(seed))["homoscedasticity"] for seed in SEEDS]
    assert nearly_always(one.verdict in FLAGGED and "b" in one.columns for one in found)
    assert "robust_std_error" in found[0].advice


def test_outliers_are_named_and_a_weight_of_0_clears_them():
    found, cleared = [], []
    for seed in SEEDS:
        columns = tables.with_outliers(seed)
        found.append(checks(columns)["influence"])
        weights = ~np.isin(np.arange(200), found[-1].rows)
        cleared.append(checks(columns | {"w": weights}, weights="w")["influence"])
    assert nearly_always(one.verdict in FLAGGED and {7, 77, 147} <= {*one.rows} for one in found)
    assert nearly_always(one.verdict == "pass" for one in cleared)


def test_overfitting_is_caught_and_fewer_features_clear_it():
    def verdict(seed, **settings):
        return assess(fit(table(tables.overfitted(seed)), "linear", **settings)).fit.verdict

    assert nearly_always(verdict(seed) == "overfit" for seed in SEEDS)
    assert nearly_always(verdict(seed, features=["x0", "x1"]) == "good" for seed in SEEDS)


@pytest.mark.parametrize(
    ("make", "type"), [(clean, "linear"), (clean, "ridge"), (clean_classes, "logistic")]
)
@pytest.mark.parametrize("rows", [200, 200_000])
def test_clean_tables_do_not_fail(make, type, rows):
    def passes(seed):
        found = by_name(fit(table(make(seed, rows)), type).audit.diagnostics)
        return "fail" not in [check.verdict for check in found.values()]

    assert nearly_always(map(passes, SEEDS if rows == 200 or len(SEEDS) > 20 else [0]))


def test_a_slight_curve_is_significant_on_many_rows_and_still_passes():
    columns = clean(0, 200_000)
    found = checks(columns | {"y": columns["y"] + 0.05 * columns["a"] ** 2})["linearity"]
    assert found.p_value < 1e-6 and found.verdict == "pass"


@pytest.mark.parametrize("type", ["linear", "ridge"])
@pytest.mark.parametrize(
    ("effect", "setting"),
    [
        (lambda t: 2 * t["c"] ** 2 + t["c"], '"c": {"degree": 2}'),
        (lambda t: t["a"] ** 3, '"a": {"degree": 3}'),
        (lambda t: 20 * np.log(t["b"]) - 0.5 * t["b"], '"b": {"transform": "log"}'),
        (lambda t: 3 * np.sin(2 * t["b"]), '"b": {"knots"'),
        (lambda t: t["a"] * t["c"], '"interactions": [["a", "c"]]'),
        (lambda t: np.exp(t["y"] / 3) - t["y"], '"y": {"transform": "log"}'),
    ],
)
def test_the_advice_fits_the_kind_of_curve(type, effect, setting):
    columns = clean(0, 1000)
    before, after = follow(columns | {"y": columns["y"] + effect(columns)}, "linearity", type)
    assert before.verdict == "fail" and setting in before.advice
    assert after.verdict == "pass"


def test_a_classifier_is_told_of_a_curve():
    columns = clean(0, 2000)
    y = drawn(0, columns["a"] + 1.5 * columns["c"] ** 2 - 1.5)
    before, after = follow(columns | {"y": y}, "linearity", "logistic")
    assert (before.verdict, before.columns, after.verdict) == ("fail", ["c"], "pass")


def test_ridge_answers_collinearity_and_still_names_the_columns():
    found = checks(tables.collinear(0), "ridge")["multicollinearity"]
    assert found.verdict == "pass" and set(found.columns) == {"a", "c", "sum"}


def test_advice_keeps_the_settings_already_given():
    settings = {"exclude": ["group"], "interactions": [["sum", "b"], ["a", "b"]]}
    before, after = follow(tables.collinear(0), "multicollinearity", **settings)
    assert before.settings == {"exclude": ["group", "sum"], "interactions": [["a", "b"]]}
    assert after.verdict == "pass"


def test_derived_terms_and_rare_levels_are_no_defect():
    columns = clean(0, 400)
    columns["group"][:3] = ["one", "two", "two"]
    columns["a"][5:40] = columns["c"][5:40] = np.nan
    columns["y"][5:40] = (0.5 * columns["b"] + np.random.default_rng(0).normal(size=400))[5:40]
    model = fit(table(columns), "linear", columns={"b": {"degree": 3}}, interactions=[["a", "b"]])
    assert {c.verdict for c in model.audit.diagnostics.checks} == {"pass", "not_applicable"}


def test_a_value_far_out_is_blamed_on_its_column():
    columns = clean(0)
    columns["b"][33] = 999
    found = checks(columns)["influence"]
    assert (found.verdict, found.rows[0], found.columns) == ("fail", 33, ["b"])


@pytest.mark.parametrize("type", ["linear", "naive_bayes"])
def test_a_long_tail_is_cleared_by_a_logarithm(type):
    columns = clean(0, 1000) if type == "linear" else clean_classes(0, 1000)
    before, after = follow(columns | {"a": np.exp(columns["a"])}, "feature_normality", type)
    assert before.settings == {"columns": {"a": {"transform": "log"}}}
    assert (before.verdict, after.verdict) == ("warn" if type == "linear" else "fail", "pass")


def test_scale_matters_only_to_an_unstandardised_penalty():
    columns = clean(0)
    columns["b"] *= 1000
    assert checks(columns, standardize=False)["scale"].verdict == "pass"
    before, after = follow(columns, "scale", "ridge", standardize=False)
    assert (before.verdict, before.columns[0], after.verdict) == ("fail", "b", "pass")


def test_class_weights_distort_probabilities():
    columns = clean(0, 3000)
    columns["y"] = drawn(0, columns["a"] - 2.5)
    settings = {"class_weight": "balanced", "validation": {}}
    before, after = follow(columns, "calibration", "logistic", **settings)
    assert (before.verdict, after.verdict) == ("fail", "pass")


def test_naive_bayes_is_told_of_evidence_counted_twice():
    columns = clean_classes(0, 1000)
    echo = columns["a"] + 0.2 * columns["c"]
    before, after = follow(columns | {"echo": echo}, "independence", "naive_bayes")
    assert (before.verdict, set(before.columns), after.verdict) == ("fail", {"a", "echo"}, "pass")


def test_errors_that_wander_in_time_call_for_validation_by_time():
    columns = clean(0, 400)
    days = (np.datetime64("2024-01-01") + np.arange(400)).astype(str)
    wander = np.convolve(np.random.default_rng(1).normal(size=404), np.ones(5), "valid")
    data = table_of(columns | {"day": days, "y": columns["y"] + wander})
    before = by_name(fit(data, "ridge", validation={"folds": 5}).audit.diagnostics)["independence"]
    assert before.verdict in FLAGGED and before.settings == {"validation": {"time": "day"}}
    after = by_name(fit(data, "ridge", **before.settings).audit.diagnostics)["independence"]
    assert after.verdict == "pass"


@pytest.mark.parametrize(("make", "type"), [(clean, "linear"), (clean_classes, "logistic")])
def test_a_table_sorted_by_its_target_is_not_blamed(make, type):
    columns = make(0, 1000)
    order = np.argsort(columns["y"])
    found = checks({name: columns[name][order] for name in ("b", "y")}, type)["independence"]
    assert found.verdict == "not_applicable" and "sorted by 'y'" in found.finding


def test_a_leak_of_a_class():
    columns = clean_classes(0)
    refund = np.where(columns["y"] == "yes", "sent", "none")
    found = checks(columns | {"refund": refund}, "logistic")["leakage"]
    assert (found.verdict, found.columns) == ("fail", ["refund"])


def test_a_target_that_is_the_sum_of_columns_is_suspect():
    columns = clean(0)
    found = checks(columns | {"y": columns["a"] + columns["c"]})["leakage"]
    assert (found.verdict, set(found.columns)) == ("warn", {"a", "c"})


def test_restaurant_ratings_leak_through_their_colour_and_text(shared_data):
    model = fit(read(shared_data / "zomato.csv"), "ridge", "Aggregate rating", lambda_=0.01)
    found = by_name(model.audit.diagnostics)["leakage"]
    assert (found.verdict, set(found.columns)) == ("fail", {"Rating color", "Rating text"})
