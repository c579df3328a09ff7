"""Every reported statistic against statsmodels or SciPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson

from tests.core.audit.tables import by_name, checks, clean, clean_classes, curved, diagnose, table
from tests.core.helpers import fit


def design(columns, intercept=True):
    frame = pd.DataFrame(columns).drop(columns="y")
    terms = pd.get_dummies(frame, drop_first=True, dtype=float).to_numpy()
    return sm.add_constant(terms) if intercept else terms


def assert_agrees(found, columns, intercept=True, independence=True):
    ols = sm.OLS(columns["y"], design(columns, intercept)).fit()
    reset = linear_reset(ols, power=2, use_f=True)
    expected = {
        "linearity": (reset.fvalue, reset.pvalue),
        "homoscedasticity": het_breuschpagan(ols.resid, design(columns))[:2],
        "residual_normality": stats.jarque_bera(ols.resid),
    }
    for name, figures in expected.items():
        assert (found[name].statistic, found[name].p_value) == approx(tuple(figures), rel=1e-6)
    influence = ols.get_influence()
    distances = np.where(influence.hat_matrix_diag < 1 - 1e-8, influence.cooks_distance[0], 0)
    assert found["influence"].statistic == approx(distances.max(), rel=1e-6)
    if independence:
        assert found["independence"].statistic == approx(durbin_watson(ols.resid), rel=1e-6)


def numbers(columns):
    return {name: values for name, values in columns.items() if name != "group"}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("rows", "chunk_rows"), [(12, 100), (300, 1000), (300, 7), (12_000, 5000)])
def test_regression_checks(rows, chunk_rows):
    columns = curved(1, rows)
    assert_agrees(checks(columns, chunk_rows=chunk_rows), columns)


def test_without_an_intercept():
    columns = numbers(curved(2))
    assert_agrees(checks(columns, intercept=False), columns, intercept=False)


@pytest.mark.parametrize("settings", [{}, {"type": "ridge", "lambda_": 1e-12}])
def test_offsets_and_units_change_nothing(settings):
    columns = {name: (values * 64).round() / 64 for name, values in numbers(curved(3)).items()}
    moved = {
        "a": columns["a"] * 2**20 + 2**41,
        "c": columns["c"] * 1e-30,
        "y": columns["y"] + 2**24,
    }
    assert_agrees(checks(columns | moved, **settings), columns)


def test_counts_are_frequencies():
    columns, weights = numbers(curved(4)), np.random.default_rng(0).integers(0, 4, 200)
    repeated = {name: np.repeat(values, weights) for name, values in columns.items()}
    weighted = diagnose(columns | {"w": weights}, counts="w", chunk_rows=30)
    assert_agrees(by_name(weighted), repeated, independence=False)
    assert weighted.vif == approx(diagnose(repeated).vif)
    largest = max(stats.jarque_bera(repeated[name]).statistic for name in "abc")
    assert by_name(weighted)["feature_normality"].statistic == approx(largest, rel=1e-6)


def test_a_logged_target_is_checked_as_it_was_fitted():
    columns = numbers(curved(5))
    exponential = columns | {"y": np.exp(columns["y"])}
    model = fit(table(exponential), "linear", columns={"y": {"transform": "log"}})
    assert_agrees(by_name(model.audit.diagnostics), columns)


def test_reset_on_repeated_rows():
    found = checks({"x": [1, 1, 1, 2, 2, 3, 3, 4, 4, 5], "y": [0, 1, 2, 3, 5, 8, 10, 15, 17, 25]})
    assert found["linearity"].statistic == approx(21.456522, abs=1e-6)
    assert found["linearity"].p_value == approx(0.002392, abs=1e-6)
    assert found["linearity"].settings == {"columns": {"x": {"degree": 2}}}


def test_the_outlier_test_is_bonferronis():
    columns = numbers(clean(6))
    columns["y"][17] += 8
    ols = sm.OLS(columns["y"], design(columns)).fit()
    assert checks(columns)["influence"].p_value == approx(ols.outlier_test()[17, 2], rel=1e-6)


def test_cooks_distance_of_a_logistic_fit():
    columns = numbers(clean_classes(7))
    glm = sm.GLM(columns["y"] == "yes", design(columns), sm.families.Binomial()).fit(tol=1e-12)
    expected = glm.get_influence().cooks_distance[0].max()
    assert checks(columns, "logistic", lambda_=0)["influence"].statistic == approx(expected, 1e-6)


def test_calibration_is_hosmer_and_lemeshows_test():
    model = fit(table(clean_classes(8, 500)), "logistic")
    tally = model.results.validation.tallies[0]
    said, seen = (each.reshape(10, 50).sum(axis=1) for each in (tally.scores, tally.positives))
    expected = stats.chisquare(np.append(seen, 50 - seen), np.append(said, 50 - said), ddof=9)
    found = by_name(model.audit.diagnostics)["calibration"]
    assert (found.statistic, found.p_value) == approx(tuple(expected), rel=1e-6)


def test_scale_is_the_ratio_of_deviations():
    columns = numbers(clean(9))
    deviations = [columns[name].std() for name in "abc"]
    assert checks(columns)["scale"].statistic == approx(max(deviations) / min(deviations))


def test_vif_is_centred():
    found = diagnose({"a": [101, 101, 99, 99], "b": [51, 49, 51, 49], "y": [1, 2, 4, 3]})
    assert found.vif == approx({"a": 1, "b": 1})


@pytest.mark.parametrize("type", ["linear", "lasso", "logistic", "naive_bayes"])
def test_vif_of_numbers_and_of_a_category(type):
    columns = clean_classes(10) if type in ("logistic", "naive_bayes") else clean(10)
    columns["c"] += columns["a"] + 2 * (columns["group"] == "south")
    terms = design(columns)
    expected = {name: variance_inflation_factor(terms, 1 + i) for i, name in enumerate("abc")}
    correlations, det = np.corrcoef(terms[:, 1:].T), np.linalg.det
    generalised = det(correlations[:3, :3]) * det(correlations[3:, 3:]) / det(correlations)
    expected["group"] = generalised ** (1 / (len(correlations) - 3))
    assert diagnose(columns, type, chunk_rows=64).vif == approx(expected, rel=1e-6)


def test_a_numbers_own_powers_and_missing_values_leave_its_vif_alone():
    columns = numbers(clean(12))
    columns["c"] += 5 * columns["a"]
    columns["c"][:3] = np.nan
    filled = columns | {"c": np.nan_to_num(columns["c"], nan=np.nanmean(columns["c"]))}
    model = fit(table(columns), "linear", columns={"c": {"degree": 3}})
    expected = variance_inflation_factor(design(filled), 3)
    assert model.audit.diagnostics.vif["c"] == approx(expected, rel=1e-6)


@pytest.mark.parametrize("type", ["linear", "ridge"])
def test_an_infinite_vif_is_null_with_the_reason(type):
    columns = numbers(clean(11))
    found = diagnose(columns | {"copy": 2 * columns["a"] + 1}, type)
    assert found.vif == approx(diagnose(columns).vif | {"a": None, "copy": None})
    assert set(found.vif_notes) == {"a", "copy"} and "Infinite" in found.vif_notes["a"]
    check = by_name(found)["multicollinearity"]
    assert check.statistic is None and "infinite" in check.finding
