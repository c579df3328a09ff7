"""Naive Bayes, where a number has one value throughout a class."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats
from sklearn.naive_bayes import GaussianNB

from tests.core.helpers import NO_VALIDATION, fit, outputs, records, table_of

Y = np.repeat([0, 1], 500)
ROW = np.arange(1000)
X = 3 * Y + np.random.default_rng(0).normal(size=1000)
TENTH_OF_CLASS_0 = (Y == 0) & (ROW % 10 == 0)


def log_odds(model, **row):
    return float(np.diff(np.log(outputs(model, [row])[0][:2]))[0])


def of_x_alone(x):
    first, second = (stats.norm(X[k == Y].mean(), X[k == Y].std()) for k in (0, 1))
    return second.logpdf(x) - first.logpdf(x)


@pytest.mark.parametrize("chunk_rows", [None, 70])
@pytest.mark.parametrize(
    ("column", "usual"),
    [
        (TENTH_OF_CLASS_0 * 1, 0),
        (1e6 - 5 * TENTH_OF_CLASS_0, 1e6),
        (TENTH_OF_CLASS_0 * (ROW % 37 + 0.5), 0),
        ((TENTH_OF_CLASS_0 | (ROW == 999)) * 1, 0),
        ([None if row % 7 == 3 else int(flag) for row, flag in enumerate(TENTH_OF_CLASS_0)], 0),
    ],
    ids=["flag", "two values", "amount", "nearly constant", "missing values"],
)
def test_the_usual_value_counts_as_its_shares_of_the_rows(column, usual, chunk_rows):
    table = table_of({"x": X, "n": column, "y": Y}, chunk_rows)
    model = fit(table, "naive_bayes", **NO_VALIDATION)
    expected = of_x_alone(-1) + np.log(1 / 0.9)
    assert log_odds(model, x=-1, n=usual) == approx(expected, abs=0.02)
    assert special.expit(expected) < 0.01


def test_a_flag_that_a_class_never_had_speaks_against_it_and_can_be_outweighed():
    model = fit({"x": X, "n": TENTH_OF_CLASS_0 * 1, "y": Y}, "naive_bayes", **NO_VALIDATION)
    by_counting = np.log((1 / 502) / (51 / 502))
    assert by_counting < log_odds(model, x=1.5, n=1) - of_x_alone(1.5) < -1
    assert log_odds(model, x=6, n=1) > 5


@pytest.mark.parametrize("of_class_0", [5.0, X[:500] + 10, X[:500]], ids=["one", "far", "about"])
def test_a_constant_that_marks_its_class_still_does(of_class_0):
    marked = np.append(np.broadcast_to(of_class_0, 500), np.zeros(500))
    model = fit({"n": marked, "y": Y}, "naive_bayes", **NO_VALIDATION)
    right = outputs(model, records({"n": marked})).argmax(axis=1) == Y
    assert right.mean() > 0.93


@pytest.mark.parametrize("of_the_third", [ROW[:100] % 10 == 0, X[:100]], ids=["flag", "number"])
def test_a_constant_that_classes_share_does_not_tell_them_apart(of_the_third):
    columns = {
        "n": np.append(np.zeros(900), of_the_third),
        "y": np.repeat([0, 1, 2], [800, 100, 100]),
    }
    model = fit(columns, "naive_bayes", **NO_VALIDATION)
    assert log_odds(model, n=0) == approx(np.log(100 / 800))


def test_numbers_that_vary_keep_their_own_variances_however_small():
    narrow = np.where(Y, 1e-3, 10) * np.random.default_rng(1).normal(size=1000)
    columns = {"narrow": narrow, "count": np.where(Y, ROW % 2, ROW % 20)}
    model = fit(columns | {"y": Y}, "naive_bayes", **NO_VALIDATION)
    reference = GaussianNB(var_smoothing=0).fit(np.column_stack([*columns.values()]), Y)
    assert model.predictor.parameters.variances == approx(reference.var_.T, rel=1e-9)
