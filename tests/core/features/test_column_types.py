"""What each type of column lets a model learn, and that predictions read it the same way."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from core.artifact.seen import seen_in_training
from core.errors import InputError
from core.scoring.scorer import Scorer
from tests.core.helpers import NO_VALIDATION, codes, estimates, fit, outputs, predict, records

RANDOM = np.random.default_rng(0)


def value(model, **record):
    return predict(model, record)[0]["value"]


def test_a_date_gives_a_trend_a_month_and_a_weekday():
    def sales(day):
        return (day - date(2022, 1, 1)).days / 10 + 5 * (day.weekday() == 5) + 9 * (day.month == 12)

    days = [date(2022, 1, 1) + timedelta(n) for n in range(730)]
    model = fit({"day": [f"{day:%d/%m/%Y}" for day in days], "y": [*map(sales, days)]}, "linear")
    assert value(model, day="07/12/2024") == approx(sales(date(2024, 12, 7)))
    assert value(model, day="2024-03-05") == approx(sales(date(2024, 3, 5)))


def test_durations_and_clock_times_are_numbers():
    minutes, hours = RANDOM.integers(65, 600, 200), RANDOM.integers(0, 24, 200)
    columns = {
        "took": [f"{n // 60}h {n % 60}m" for n in minutes],
        "left": [
            f"{hour:02}:{minute:02}" for hour, minute in zip(hours, minutes % 60, strict=True)
        ],
        "y": 2 * minutes + 40 * (hours == 8),
    }
    model = fit(columns, "linear")
    assert value(model, took="3h", left="08:01") == approx(400)


def test_a_list_gives_its_items_in_any_order():
    dishes = np.array(["Thai", "Pizza", "Cafe", "Sushi", "Grill"])
    menus = [RANDOM.choice(dishes, RANDOM.integers(1, 4), replace=False) for _ in range(200)]
    y = [3.0 * ("Thai" in menu) + len(menu) for menu in menus]
    model = fit({"menu": [", ".join(menu) for menu in menus], "y": y}, "linear")
    assert value(model, menu="grill, THAI, Cafe, Sushi") == approx(7)


def test_a_count_written_as_text_reaches_levels_that_training_never_saw():
    stops = RANDOM.integers(0, 4, 200)
    names = np.array(["non-stop", "1 stop", "2 stops", "3 stops"])
    model = fit({"stops": names[stops], "y": 100 * stops + RANDOM.normal(size=200)}, "lasso")
    assert value(model, stops="4 stops") == approx(400, abs=10)


def test_a_spline_bends_at_quantiles():
    x = np.arange(1, 102)
    model = fit({"x": x, "y": abs(x - 51)}, "linear", columns={"x": {"knots": 1}})
    assert estimates(model) == approx({"(intercept)": 51, "x": -1, "max(x - 51, 0)": 2})


def test_rare_levels_can_be_pooled():
    columns = {"g": list("aaabbbcd"), "y": [1, 1, 1, 2, 2, 2, 6, 8]}
    model = fit(columns, "linear", columns={"g": {"max_levels": 2}})
    assert predict(model, {"g": "c"}) == [{"value": approx(7)}]
    assert ("rare_levels", "g") in codes(model)


def test_levels_match_whatever_their_case_and_spaces():
    model = fit({"g": ["North", "north ", "North", "South"], "y": [1, 1, 1, 5]}, "ridge", lambda_=0)
    assert estimates(model) == approx({"(intercept)": 1, "g=South": 4})
    assert predict(model, {" G": " SOUTH "}) == [{"value": approx(5)}]


def test_a_missing_value_is_learned_from_where_training_had_some():
    columns = {"x": [1, 2, 3, 999, 999], "y": [2, 4, 6, 9, 11]}
    model = fit(columns, "linear", columns={"x": {"missing": [999]}})
    assert predict(model, {"x": None}, {"x": 999}, {"x": "NA"}) == [{"value": approx(10)}] * 3


@pytest.fixture(scope="module")
def every_type():
    rows = 150

    def some(choices):
        return [None if RANDOM.random() < 0.1 else str(RANDOM.choice(choices)) for _ in range(rows)]

    words = ["the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog", "again"]
    return {
        "^n.*$": [float(x) for x in RANDOM.uniform(1, 9, rows)],
        "code": [int(x) for x in RANDOM.integers(1, 5, rows)],
        "ok": some(["true", "false"]),
        "*": some(["0-17", "18-25", "26-35", "55+"]),
        "day": some([f"2024-{m:02}-{d:02} {d % 3:02}:30" for m in (1, 5) for d in range(1, 20)]),
        "clock": some(["08:15", "09:40", "17:05"]),
        "took": some(["2h 50m", "19h", "5m"]),
        "route": some(["A → B", "A → C → B", "D → B", "D → C → E → B", "E → A"]),
        "note": [" ".join(RANDOM.choice(words, 6)) for _ in range(rows)],
        "y": [float(x) for x in RANDOM.normal(size=rows)],
    }


@pytest.mark.parametrize("settings", [{"type": "ridge", "lambda_": 0.01}, {"type": "linear"}])
def test_rows_frames_and_the_design_agree_on_every_type(every_type, settings):
    model = fit(
        every_type,
        columns={
            "^n.*$": {"transform": "log", "degree": 2},
            "code": {"as": "category"},
            "took": {"knots": 1},
        },
        interactions=[["code", "*"], ["^n.*$", "ok"], ["took", "^n.*$"]],
        **settings,
        **NO_VALIDATION,
    )
    rows = records(every_type)
    by_row = outputs(model, rows)
    by_frame = Scorer(model.predictor).score_frame(pl.DataFrame(every_type)).predicted
    assert_allclose(by_frame, by_row, atol=1e-10)
    if settings["type"] == "linear":
        assert np.mean((by_row - every_type["y"]) ** 2) / 2 == approx(
            model.summary.convergence.cost[-1]
        )
    assert len({given.type for given in model.summary.inputs}) == 8
    example = {name: seen.example for name, seen in seen_in_training(model.predictor.plan).items()}
    assert "warnings" not in predict(model, example | {"note": "a fox"})[0]


@pytest.mark.parametrize("raw", [True, "abc", float("nan"), [1], {"a": 1}, 0, 1e308])
def test_a_value_that_cannot_be_scored_names_its_row(raw):
    columns = {"x": [1, 2, 4, 8], "z": [1, 3, 2, 5], "y": [1, 2, 3, 9]}
    model = fit(
        columns, "ridge", lambda_=1, columns={"x": {"transform": "log"}, "z": {"degree": 2}}
    )
    with pytest.raises(InputError) as refusal:
        predict(model, {"x": 2, "z": 2}, {"x": raw, "z": 2 if raw != 1e308 else raw})
    assert [fault.row for fault in refusal.value.faults] == [1]


def test_far_out_numbers_warn_and_strict_refuses_them():
    model = fit({"x": [10, 20, 30], "y": [1, 2, 3]}, "linear")
    near, far = predict(model, {"x": 35}, {"x": 1_000})
    assert ("warnings" in near, far["warnings"][0]["code"]) == (False, "out_of_range")
    with pytest.raises(InputError, match="far outside"):
        predict(model, {"x": 1_000}, strict=True)
    with pytest.raises(InputError, match=r"row 7.*far outside"):
        Scorer(model.predictor).score_frame(
            pl.DataFrame({"x": [20, 1_000]}), first_row=6, strict=True
        )


def test_a_list_sent_as_arrays_shows_its_items():
    model = fit({"tags": [["p"], ["q", "r"]] * 10, "y": range(20)}, "ridge", **NO_VALIDATION)
    assert model.summary.seen["tags"].levels == ["p", "q", "r"]
