"""Which levels a model tells apart, which it leaves out, and what it makes of new ones."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from core.errors import InputError
from tests.core.features.paths import answer, warnings_of
from tests.core.helpers import NO_VALIDATION, codes, estimates, fit, metrics_on, predict, table_of

CELLS = {
    ("north", "small"): 10,
    ("north", "big"): 20,
    ("south", "small"): 30,
    ("west", "small"): 5,
    ("west", "big"): 50,
}
CROSSED = {"interactions": [["g", "h"]], **NO_VALIDATION}


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def crossed(north="north"):
    cells = [cell for rows, cell in enumerate(CELLS, start=8) for _ in range(rows)]
    y = [CELLS[cell] for cell in cells] + noise(len(cells))
    return {"g": [g.replace("north", north) for g, _ in cells], "h": [h for _, h in cells], "y": y}


@pytest.mark.parametrize("north", ["north", "zenith"])
@pytest.mark.parametrize("reference", [None, "south", "west"])
def test_a_new_pair_gets_what_its_levels_add_under_any_names(north, reference):
    columns = crossed(north)
    model = fit(columns, "linear", columns={"g": {"reference": reference}}, **CROSSED)
    frame, row = pd.DataFrame(columns), {"g": "south", "h": "big"}
    [expected] = smf.ols("y ~ g + h", frame).fit().predict(pd.DataFrame([row]))
    assert answer(model, row)["value"] == approx(expected)
    assert warnings_of(model, row) == {
        "unseen_level": "'g' was never 'south' while 'h' was 'big' in training."
    }
    plain = fit(crossed(), "linear", **CROSSED)
    for asked in (row, {"g": "east", "h": "big"}, {"g": "west", "h": "tiny"}):
        ours, theirs = (answer(one, asked, interval=0.9) for one in (model, plain))
        assert ours["interval"] == approx(theirs["interval"])
        assert len(ours["warnings"]) == 1
    seen = answer(model, {"g": "west", "h": "big"}, strict=True)
    assert seen["value"] == approx(frame.query("g == 'west' and h == 'big'").y.mean())


@pytest.mark.parametrize("reference", ["north", "south", "west"])
def test_a_level_seen_at_one_number_takes_the_mean_slope_of_the_others(reference):
    g = ["north"] * 10 + ["west"] * 30 + ["south"] * 5
    x = [*range(10), *range(30), *[4] * 5]
    y = [2 * n for n in range(10)] + [6 * n + 1 for n in range(30)] + [50] * 5
    settings = {"columns": {"g": {"reference": reference}}, "interactions": [["x", "g"]]}
    model = fit({"g": g, "x": x, "y": y}, "linear", **settings, **NO_VALIDATION)
    slope = (10 * 2 + 30 * 6) / 40
    lines = {"north": 2 * 9, "west": 6 * 9 + 1, "south": 50 + slope * (9 - 4)}
    lines["east"] = np.mean([lines[level] for level in g])
    assert {level: answer(model, {"g": level, "x": 9})["value"] for level in lines} == approx(lines)
    assert "only one value of 'x'" in warnings_of(model, {"g": "south", "x": 9})["unseen_level"]
    assert answer(model, {"g": "south", "x": 4}) == {"value": approx(50)}
    assert not warnings_of(model, {"g": "north", "x": 20})


def test_a_new_pair_is_warned_of_under_a_penalty_too():
    model = fit(crossed(), "ridge", lambda_=0.01, **CROSSED)
    assert [*warnings_of(model, {"g": "south", "h": "big"})] == ["unseen_level"]
    assert not warnings_of(model, {"g": "SOUTH", "h": "small"})
    assert not warnings_of(fit(crossed(), "linear"), {"g": "south", "h": "big"})


@pytest.mark.parametrize("type", ["ridge", "linear"])
def test_a_month_weekday_or_hour_that_training_never_saw_is_warned_of(type):
    days = [day for n in range(304) if (day := date(2024, 1, 1) + timedelta(n)).weekday() < 5]
    at = [f"{9 + n % 8}:30" for n in range(len(days))]
    model = fit({"day": [*map(str, days)], "at": at, "y": noise(len(days))}, type, **NO_VALIDATION)

    def warned(day, at="9:15"):
        return warnings_of(model, {"day": day, "at": at})

    assert warned("2024-11-05") == {"unseen_level": "'month(day)' was never 'Nov' in training."}
    assert "'Sat'" in warned("2024-10-05")["unseen_level"]
    assert "'hour(at)' was never '17'" in warned("2024-10-04", "17:05")["unseen_level"]
    assert [*warned("2034-11-05")] == ["out_of_range"]
    assert not warned("2025-01-07")


@pytest.mark.parametrize(
    ("classes", "mark", "is_a_class"),
    [
        (["churned", "stayed"], "NA", False),
        (["A", "B", "C"], "#N/A", False),
        (["OK", "FAIL"], "NA", False),
        (["won", "lost"], "?", False),
        (["A", "B", "AB", "O"], "NA", False),
        (["AAA", "AA", "A"], "NA", False),
        (["DE", "FR"], "NA", True),
        (["DE", "FR", "Other"], "NA", True),
        (["EMEA", "APAC"], "NA", True),
        (["K", "Cl"], "Na", True),
        (["+", "0"], "-", True),
        (["mild", "severe"], "none", True),
    ],
)
def test_a_mark_for_a_missing_value_is_no_class_unless_it_looks_like_one(classes, mark, is_a_class):
    y = [mark if n % 10 == 0 else classes[n % len(classes)] for n in range(100)]
    table = table_of({"x": noise(100), "y": y})
    model = fit(table, "logistic", lambda_=0.1, **NO_VALIDATION)
    assert {*model.summary.classes} == {*classes, *[mark] * is_a_class}
    assert model.summary.rows.left_out == 10 * (not is_a_class)
    assert ({("missing_target", "y"), ("missing_mark", "y")} <= codes(model)) != is_a_class
    assert metrics_on(model, table).rows == model.summary.rows.used


def test_a_mark_can_be_kept_as_a_class():
    columns = {"x": noise(30), "y": ["won", "lost", "NA"] * 10}
    assert "NA" in fit(columns, "naive_bayes", columns={"y": {"missing": []}}).summary.classes


@pytest.mark.parametrize(
    ("means", "levels"),
    [
        ({"mW": 10, "kW": 20, "MW": 90}, [["mW"], ["kW"], ["MW"]]),
        ({"AA": 10, "Aa": 10.1, "aa": 90}, [["AA"], ["Aa"], ["aa"]]),
        ({"Yes": 9, "YES": 9, "yes": 9, "No": 1}, [["Yes", "YES", "yes"], ["No"]]),
        ({"Mb": 1, "MB": 8, "Other": 3, "other": 3}, [["Mb"], ["MB"], ["Other", "other"]]),
    ],
)
def test_spellings_are_one_level_unless_they_behave_differently(means, levels):
    g = np.array([*means] * 20)
    y = [means[level] for level in g] + noise(len(g))
    model = fit({"g": g, "y": y}, "linear")
    for spellings in levels:
        for spelling in spellings:
            expected = y[np.isin(g, spellings)].mean()
            assert answer(model, {"g": f" {spelling}"}, strict=True)["value"] == approx(expected)
    assert (("cased_levels", "g") in codes(model)) == ("No" not in means)


def test_a_new_spelling_matches_only_where_one_level_could_be_meant():
    model = fit({"g": ["mW", "kW", "MW"] * 10, "y": [10, 20, 90] * 10}, "linear")
    assert answer(model, {"g": "KW"}) == {"value": approx(20)}
    assert [*warnings_of(model, {"g": "mw"})] == ["unseen_level"]


@pytest.mark.parametrize("type", ["logistic", "naive_bayes"])
def test_spellings_are_told_apart_by_classes_too(type):
    g, y = ["mW", "kW", "MW"] * 40, ["low", "low", "high"] * 36 + ["high", "high", "low"] * 4
    model = fit({"g": g, "y": y}, type, **NO_VALIDATION)
    assert [one["value"] for one in predict(model, {"g": "mW"}, {"g": "MW"})] == ["low", "high"]


def test_counts_tell_spellings_apart_as_their_rows_would():
    columns = {"g": ["mW", "kW", "MW"], "n": [30, 30, 30], "y": [10, 20, 90]}
    model = fit(columns, "linear", counts="n", **NO_VALIDATION)
    assert answer(model, {"g": "MW"})["value"] == approx(90)


@pytest.mark.parametrize("target", ["skewed", "rare"])
def test_chance_does_not_part_spellings(target):
    g = ["Yes"] * 150 + ["YES"] * 4 + ["yes"] * 3 + ["No"] * 43
    for seed in range(15):
        y = np.exp(2 * noise(200, seed)) if target == "skewed" else 1.0 * (noise(200, seed) > 1.7)
        assert len(fit({"g": g, "y": y}, "linear", **NO_VALIDATION).summary.seen["g"].levels) == 2


@pytest.mark.parametrize(
    ("match_case", "y", "levels"), [(True, [1, 2, 1], 3), (False, [1, 2, 9], 2)]
)
def test_the_caller_can_say_whether_case_counts(match_case, y, levels):
    settings = {"columns": {"g": {"match_case": match_case}}, **NO_VALIDATION}
    model = fit({"g": ["mW", "kW", "MW"] * 10, "y": y * 10}, "linear", **settings)
    assert len(model.summary.seen["g"].levels) == levels


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["mW", "kW", "MW"], ["kW", "MW", "mW"]),
        (["Yes", "YES", "No"], ["No", "YES"]),
    ],
)
def test_classes_that_are_symbols_keep_their_case(y, classes):
    model = fit({"x": [1, 5, 9] * 10 + noise(30) / 9, "y": y * 10}, "naive_bayes", **NO_VALIDATION)
    assert model.summary.classes == classes
    assert answer(model, {"x": 9})["value"] == y[2]


@pytest.mark.parametrize(
    ("levels", "settings", "reference"),
    [
        (["north", "north", "south", "west"], {"reference": " WEST"}, "west"),
        ([10, 10, 20, 35], {"as": "category", "reference": 20.0}, 20),
        ([True, False, False, False], {"reference": True}, True),
    ],
)
def test_the_reference_can_be_named(levels, settings, reference):
    columns = {"g": levels * 10, "x": noise(40, seed=1), "y": noise(40)}
    model = fit(columns, "linear", columns={"g": settings})
    named = pd.DataFrame(columns).astype({"g": str})
    theirs = smf.ols(f"y ~ x + C(g, Treatment('{reference}'))", named).fit()
    names = [
        "(intercept)",
        *(f"g={name.split('[T.')[1][:-1].lower()}" for name in theirs.params.index[1:-1]),
        "x",
    ]
    assert estimates(model) == approx(dict(zip(names, theirs.params, strict=True)))
    errors = {one.term: one.std_error for one in model.summary.coefficients}
    assert errors == approx(dict(zip(names, theirs.bse, strict=True)))


def test_a_reference_of_one_row_is_neither_pooled_nor_missed_by_a_fold():
    columns = {"g": [*"ab" * 15, "c", "d"], "y": noise(32)}
    model = fit(columns, "linear", columns={"g": {"reference": "d", "max_levels": 2}})
    assert estimates(model)["(intercept)"] == approx(columns["y"][-1])
    assert model.results.validation


@pytest.mark.parametrize(
    ("type", "asked", "more", "reason"),
    [
        ("linear", {"g": {"reference": "nort"}}, {}, "no such level.*Did you mean 'north'"),
        ("linear", {"x": {"reference": 1}}, {}, "does not apply to 'x', a number"),
        ("ridge", {"g": {"reference": "north"}}, {}, "no penalty"),
        ("auto", {"g": {"reference": "north"}}, {}, "no penalty"),
        ("linear", {"g": {"reference": "north"}}, {"intercept": False}, "Without an intercept"),
        ("linear", {"x": {"match_case": True}}, {}, "does not apply to 'x'"),
        ("linear", {"g": {"utc": True}}, {}, "does not apply to 'g'"),
    ],
)
def test_a_setting_that_cannot_hold_is_refused(type, asked, more, reason):
    columns = {"g": ["north", "south"] * 5, "x": noise(10, seed=1), "y": noise(10)}
    with pytest.raises(InputError, match=reason) as refusal:
        fit(columns, type, columns=asked, **more)
    assert (refusal.value.code, refusal.value.column) == ("invalid_setting", *asked)
