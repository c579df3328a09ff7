"""Small inputs that other tools get wrong. Every expected value is worked out by hand."""

import math

import numpy as np
import pytest
from pytest import approx

from core.errors import InputError, TrainingError
from core.evaluation.assessment import assess
from tests.core.helpers import NO_VALIDATION, codes, estimates, fit, predict

GROUPS = {"g": list("aabbcc"), "y": [9, 11, 19, 21, 39, 41]}
MORE_GROUPS = {"g": list("aabbccbb"), "y": [9, 11, 19, 21, 39, 41, 20, 20]}
QUASI_SEPARATED = {"x": [0, 0, 0, 0, 1, 1, 1], "y": [0, 1, 0, 1, 1, 1, 1]}
LINE = {"x": [1, 2, 3, 4, 5], "y": [102, 104, 106, 108, 110]}


def test_timestamps_fit_as_well_as_small_numbers():
    times = [1.7e12 + k * 86_400_000 for k in range(6)]
    model = fit({"t": times, "y": [10, 12, 14, 16, 18, 20]}, "linear")
    assert estimates(model)["t"] == approx(2 / 86_400_000, rel=1e-14)
    assert assess(model).train.r2 == approx(1, abs=1e-15)


def test_powers_of_a_column_far_from_zero_are_not_mistaken_for_copies():
    k = np.arange(12.0)
    model = fit({"x": 1e9 + k, "y": k**3 - 4 * k}, "linear", columns={"x": {"degree": 3}})
    assert estimates(model)["x^3"] == approx(1, rel=1e-12)
    assert predict(model, {"x": 1e9 + 4.5})[0]["value"] == approx(4.5**3 - 18, rel=1e-12)


def test_the_commonest_level_is_the_reference():
    assert estimates(fit(GROUPS, "linear")) == approx({"(intercept)": 10, "g=b": 10, "g=c": 30})
    more = estimates(fit(MORE_GROUPS, "linear"))
    assert more == approx({"(intercept)": 20, "g=a": -10, "g=c": 20})


def test_without_an_intercept_the_first_category_keeps_every_level():
    model = fit(GROUPS, "linear", intercept=False)
    assert estimates(model) == approx({"g=a": 10, "g=b": 20, "g=c": 40})


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_copy_in_other_units_is_dropped_and_named(offset):
    x = offset + np.array([0.1, 0.7, 0.3, 0.9, 0.4, 0.2])
    model = fit({"inches": x, "cm": x * 2.54, "y": [1, 4, 2, 6, 2, 1]}, "linear")
    assert estimates(model)["cm"] is None
    assert estimates(model)["inches"] == approx(np.polyfit(x - offset, [1, 4, 2, 6, 2, 1], 1)[0])
    assert ("redundant_term", "cm") in codes(model)


@pytest.mark.parametrize("y", [QUASI_SEPARATED["y"], [0, 0, 0, 0, 1, 1, 1], list("ababccc")])
def test_separation_names_the_column_and_only_that_one(y):
    columns = {"noise": [3, 1, 1, 3, 5, 0, 2], "x": QUASI_SEPARATED["x"], "y": y}
    with pytest.raises(TrainingError) as failure:
        fit(columns, "logistic", lambda_=0)
    assert (failure.value.code, failure.value.column) == ("separation", "x")
    assert "noise" not in failure.value.detail


def test_separation_by_two_columns_together_names_both():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    with pytest.raises(TrainingError, match=r"separated by '[ab]', '[ab]':"):
        fit({"a": a, "b": b, "noise": noise, "y": a + b > 0}, "logistic", lambda_=0)


def test_the_default_penalty_gives_separated_classes_a_finite_model():
    assert 0 < estimates(fit(QUASI_SEPARATED, "logistic"))["x"] < 50


def test_a_missing_value_indicator_that_separates_is_dropped():
    columns = {"x": [1, 2, 3, 1, 2, 3, None, None], "y": [0, 1, 0, 1, 0, 1, 1, 1]}
    model = fit(columns, "logistic", lambda_=0)
    assert estimates(model) == approx(
        {"(intercept)": math.log(5 / 3), "x": 0, "x=(missing)": None}, abs=1e-9
    )
    assert ("separating_term", "x") in codes(model)


def test_true_is_the_positive_class():
    y = [True, False, False, False, True, True, True, False]
    model = fit({"x": [0, 0, 0, 0, 1, 1, 1, 1], "y": y}, "logistic", lambda_=0)
    assert estimates(model) == approx({"(intercept)": -math.log(3), "x": 2 * math.log(3)})
    assert model.summary.settings.positive is True
    [answer] = predict(model, {"x": 1})
    assert answer == {"value": True, "probabilities": approx({"false": 0.25, "true": 0.75})}


@pytest.mark.parametrize(
    ("labels", "asked", "positive"),
    [
        (["Yes", "Yes", "no"], None, "Yes"),
        ([1, 1, 0], None, 1),
        (["ham", "spam", "ham"], None, "spam"),
        (["ham", "spam", "ham"], "HAM", "ham"),
        ([2, 2, 7], "2", 2),
    ],
)
def test_which_class_is_positive(labels, asked, positive):
    model = fit({"x": [1, 2, 3], "y": labels}, "naive_bayes", positive=asked)
    chosen = model.summary.settings.positive
    assert (chosen, type(chosen)) == (positive, type(positive))


@pytest.mark.parametrize(("type", "intercept", "slope"), [("ridge", 103, 1), ("lasso", 101.5, 1.5)])
def test_what_lambda_means(type, intercept, slope):
    model = fit(LINE, type, lambda_=1, standardize=False)
    assert estimates(model) == approx({"(intercept)": intercept, "x": slope}, rel=1e-10)


def test_one_columns_scale_does_not_erase_another():
    columns = {
        "rate": [0.01, 0.02, 0.03, 0.07, 0.08, 0.09],
        "amount": [1e6, 2e6, 3e6] * 2,
        "y": [0, 0, 0, 1, 1, 1],
    }
    [answer] = predict(fit(columns, "naive_bayes"), {"rate": 0.08, "amount": 2e6})
    assert answer["probabilities"]["0"] == approx(math.exp(-27), rel=1e-9, abs=0)


@pytest.mark.parametrize("features", [None, ["x"]])
@pytest.mark.parametrize("type", ["naive_bayes", "logistic"])
def test_with_nothing_to_learn_from_the_priors_are_predicted(type, features):
    model = fit({"x": [5, 5, 5, 5], "y": [0, 0, 0, 1]}, type, features=features)
    assert predict(model, {"x": 5})[0]["probabilities"] == approx({"0": 0.75, "1": 0.25})


def test_naive_bayes_skips_a_new_level():
    [answer] = predict(fit({"x": list("ppqq"), "y": [0, 0, 0, 1]}, "naive_bayes"), {"x": "r"})
    assert answer["probabilities"] == approx({"0": 0.75, "1": 0.25})
    assert [warning["code"] for warning in answer["warnings"]] == ["unseen_level"]


@pytest.mark.parametrize(("columns", "mean"), [(GROUPS, 140 / 6), (MORE_GROUPS, 22.5)])
def test_a_new_level_has_the_average_effect(columns, mean):
    [answer] = predict(fit(columns, "linear"), {"g": "z"})
    assert answer["value"] == approx(mean)
    assert [warning["code"] for warning in answer["warnings"]] == ["unseen_level"]


def test_null_in_an_integer_column_is_the_mean():
    [answer] = predict(fit({"age": [20, 30, 70], "y": [2, 3, 7]}, "linear"), {"age": None})
    assert answer["value"] == approx(4)
    assert [warning["code"] for warning in answer["warnings"]] == ["missing_value"]


def test_a_typo_in_one_row_is_named():
    model = fit({"income": [1, 2, 4], "y": [2, 3, 7]}, "linear")
    with pytest.raises(InputError, match=r"row 1.*income.*incme") as refusal:
        predict(model, {"income": 1}, {"incme": 2})
    assert [(fault.row, fault.column) for fault in refusal.value.faults] == [(1, "income")]


def test_a_date_means_the_same_alone_as_among_its_neighbours():
    model = fit({"day": ["25/03/2024", "04/03/2024"], "y": [25, 4]}, "linear")
    answers = predict(model, {"day": "04/03/2024"}, {"day": "2024-03-11"})
    assert [answer["value"] for answer in answers] == approx([4, 11])


def test_separation_of_one_class_among_three_is_found():
    """Only class 1 has an x, so the indicator of a missing one has no finite coefficient."""
    x, y = [-1.1, -4.7, -4.9, 1.1, 1.2, 0.6] + [None] * 39, [1] * 6 + [0] * 2 + [1] * 22 + [2] * 15
    model = fit({"x": x, "y": y}, "logistic", lambda_=0, **NO_VALIDATION)
    assert ("separating_term", "x") in codes(model)
    assert max(abs(c.estimate or 0) for c in model.summary.coefficients) < 10
