"""Advice is tried first, comes best first and once, and says what it costs."""

import json

import numpy as np
from pytest import approx

from core.evaluation.assessment import assess
from tests.core.audit import tables
from tests.core.audit.tables import by_name, table
from tests.core.helpers import fit, read

SEVERITY = ["not_applicable", "pass", "warn", "fail"]


def advised(model):
    return [check for check in model.audit.diagnostics.checks if check.settings]


def test_following_the_first_advice_on_house_prices_never_worsens_its_check(shared_data):
    data, request = read(shared_data / "ames_train.csv"), {"type": "linear", "target": "SalePrice"}
    model = first = fit(data, **request)
    assert advised(first)[0].settings == {"columns": {"SalePrice": {"transform": "log"}}}
    for _ in range(10):
        if not (check := model.audit.diagnostics.checks[0]).settings:
            break
        model = fit(data, **(request := request | check.settings))
        after = by_name(model.audit.diagnostics)[check.name]
        now, then = ((SEVERITY.index(one.verdict), one.statistic) for one in (after, check))
        assert now < then
    assert not advised(model) and assess(model).validation.mae < assess(first).validation.mae


def test_the_gain_is_what_training_again_gives_and_the_best_comes_first():
    columns = tables.curved(0, 400)
    data = table(columns | {"sum": tables.collinear(0, 400)["sum"]})
    model = fit(data, "linear")
    assert [check.name for check in advised(model)] == ["linearity", "multicollinearity"]
    for check in advised(model):
        after = assess(fit(data, "linear", **check.settings)).validation.mae
        assert check.gain == approx(1 - after / assess(model).validation.mae)


def test_advice_that_several_checks_share_is_given_once():
    checks = fit(table(tables.fanned(0)), "linear").audit.diagnostics.checks
    given = [json.dumps(check.settings) for check in checks if check.settings]
    assert '{"columns": {"y": {"transform": "log"}}}' in given and len({*given}) == len(given)
    assert any(f"under `{checks[0].name}`" in check.advice for check in checks)


def test_advice_that_would_cost_much_is_withdrawn_and_says_how_much():
    a, small, noise = np.random.default_rng(0).normal(size=(3, 300))
    model = fit(table({"a": a, "b": a + small / 10, "y": small + noise / 4}), "linear")
    check = by_name(model.audit.diagnostics)["multicollinearity"]
    assert (check.verdict, check.settings) == ("fail", {}) and check.gain < -1
    assert f"rises from {assess(model).validation.mae:.3g} to" in check.advice


def test_a_leak_comes_first_whatever_it_costs():
    [check, *_] = fit(table(tables.leaking(0)), "ridge").audit.diagnostics.checks
    assert (check.name, check.settings) == ("leakage", {"exclude": ["leak"]})
    assert check.gain < -1 and "rises from" in check.advice


def test_a_large_table_is_tried_on_a_sample():
    [check] = advised(fit(table(tables.curved(0, 30_000), chunk_rows=1_000), "ridge"))
    assert "Tried on 2,000 rows" in check.advice and check.gain > 0.1
