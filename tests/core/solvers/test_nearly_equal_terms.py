"""Maximum likelihood, against statsmodels on the same model written with the terms' difference."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import special

from core.errors import TrainingError
from tests.core.helpers import NO_VALIDATION, codes, fit, outputs, records, table_of

ROWS = 600
RANDOM = np.random.default_rng(0)
OPENED = 1.7e9 + RANDOM.integers(0, 100_000_000, ROWS)
LAG = RANDOM.integers(0, 5, ROWS).astype(float)
SCORE = 0.4 * (LAG - 2) + (OPENED - 1.75e9) / 1e8
TIMES = {"opened": OPENED, "closed": OPENED + LAG}
SOUND = sm.add_constant(np.column_stack([(OPENED - 1.75e9) / 1e8, LAG]))
FAMILIES = {
    "logistic": (sm.families.Binomial(), RANDOM.binomial(1, special.expit(SCORE))),
    "poisson": (sm.families.Poisson(), RANDOM.poisson(np.exp(SCORE))),
    "gamma": (sm.families.Gamma(sm.families.links.Log()), RANDOM.gamma(3, np.exp(SCORE) / 3)),
}


def term(model, name):
    return next(one for one in model.summary.coefficients if one.term == name)


@pytest.mark.parametrize("type", FAMILIES)
def test_two_timestamps_seconds_apart(type):
    family, y = FAMILIES[type]
    model = fit(table_of(TIMES | {"y": y}, chunk_rows=250), type, lambda_=0)
    reference = sm.GLM(y, SOUND, family).fit(tol=1e-13)
    robust = sm.GLM(y, SOUND, family).fit(method="newton", cov_type="HC0")
    opened, closed = reference.t_test([0, 1e-8, -1]), term(model, "closed")
    assert [closed.estimate, closed.std_error, closed.robust_std_error] == approx(
        [reference.params[2], reference.bse[2], robust.bse[2]], rel=1e-6
    )
    assert [term(model, "opened").estimate, term(model, "opened").std_error] == approx(
        [opened.effect.item(), opened.sd.item()], rel=1e-6
    )
    means = outputs(model, records(TIMES)).reshape(ROWS, -1)[:, -1]
    assert means == approx(reference.fittedvalues, rel=1e-5)


def test_as_dates_and_with_three_classes():
    y = np.digitize(SCORE + np.random.default_rng(1).logistic(size=ROWS), [-0.7, 0.7])
    # All at noon on one weekday of one month, so that there is no calendar term.
    days = np.datetime64("2024-05-01T12:00:00") + np.arange(ROWS) % 4 * np.timedelta64(7, "D")
    later = days + (LAG * 10).astype("timedelta64[ms]")
    model = fit(
        {"opened": days.astype(str), "closed": later.astype(str), "y": y}, "logistic", lambda_=0
    )
    sound = sm.add_constant(np.column_stack([np.arange(ROWS) % 4, LAG]))
    reference = sm.MNLogit(y, sound).fit(disp=False)
    closed = [one for one in model.summary.coefficients if one.term == "closed"][1:]
    assert [one.statistic for one in closed] == approx(reference.tvalues[2], rel=1e-3)


def test_a_level_that_a_number_nearly_repeats():
    family, y = FAMILIES["logistic"]
    late = (np.arange(ROWS) % 3 == 0) * 1.0
    columns = {"opened": 1.7e9 + 1e8 * late + LAG, "batch": np.where(late, "late", "early"), "y": y}
    opened = term(fit(columns, "logistic", lambda_=0, **NO_VALIDATION), "opened")
    reference = sm.GLM(y, sm.add_constant(np.column_stack([late, LAG])), family).fit(tol=1e-13)
    assert [opened.estimate, opened.std_error] == approx(
        [reference.params[2], reference.bse[2]], rel=1e-6
    )


def test_an_exact_copy_is_still_dropped_and_a_separating_indicator_too():
    y = FAMILIES["logistic"][1]
    noted = [None if y[row] and row < 20 else float(row % 7) for row in range(ROWS)]
    columns = {"noted": noted, **TIMES, "copy": OPENED, "y": y}
    model = fit(columns, "logistic", lambda_=0, **NO_VALIDATION)
    assert {("redundant_term", "copy"), ("separating_term", "noted")} <= codes(model)
    filled = np.array(noted, float)
    filled[np.isnan(filled)] = np.nanmean(filled)
    reference = sm.Logit(y, np.column_stack([SOUND, filled])).fit(disp=False)
    assert term(model, "closed").std_error == approx(reference.bse[2], rel=1e-6)


@pytest.mark.parametrize(("y", "culprit"), [(LAG > 2, "closed"), (np.arange(ROWS) % 9 > 4, "x")])
def test_separation_is_still_found(y, culprit):
    with pytest.raises(TrainingError) as failure:
        fit(TIMES | {"x": np.arange(ROWS) % 9, "y": y}, "logistic", lambda_=0)
    assert (failure.value.code, failure.value.column) == ("separation", culprit)
