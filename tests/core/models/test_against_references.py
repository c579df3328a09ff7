"""Each type beside scikit-learn or statsmodels, under the stated objective."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pytest import approx
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB

from core.evaluation.assessment import assess
from tests.core.helpers import NO_VALIDATION, estimates, fit, outputs, predict, records
from tests.core.samples import mixed

COLUMNS = mixed(seed=3, rows=300)
FRAME, ROWS = pd.DataFrame(COLUMNS), records(COLUMNS)
FEATURES = {"features": ["a", "b", "c", "colour", "member"]} | NO_VALIDATION
FORMULA = "a + b + c + C(colour, Treatment('red')) + member"
TERMS = ["(intercept)", "colour=blue", "colour=green", "member=true", "a", "b", "c"]


def penalised_design(standardize, intercept=True):
    numbers = FRAME[["a", "b", "c"]]
    if standardize:
        numbers = (numbers - numbers.mean() * intercept) / numbers.std(ddof=0)
    return np.column_stack([numbers, pd.get_dummies(FRAME.colour), FRAME.member]).astype(float)


def column_of(model, field, terms=TERMS, label=None):
    by_term = {c.term: c for c in model.summary.coefficients if c.class_ == label}
    return np.array([getattr(by_term[term], field) for term in terms])


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("type", "ratio"), [("ridge", 0), ("lasso", 1), ("elastic_net", 0.5)])
def test_penalised_regression(type, ratio, standardize, intercept):
    strength, design = 0.03, penalised_design(standardize, intercept)
    l1, l2 = strength * ratio, 2 * strength * (1 - ratio)
    peer = (
        ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-14, max_iter=10**6)
        if l1
        else Ridge(300 * l2)
    )
    peer.set_params(fit_intercept=intercept).fit(design, FRAME.y)
    model = fit(
        COLUMNS, type, lambda_=strength, standardize=standardize, intercept=intercept, **FEATURES
    )
    assert_allclose(outputs(model, ROWS), peer.predict(design), atol=1e-8)
    scale = FRAME.a.std(ddof=0) if standardize else 1
    assert estimates(model)["a"] == approx(peer.coef_[0] / scale, abs=1e-8)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("ratio", [0, 0.5, 1])
@pytest.mark.parametrize("target", ["flag", "kind"])
def test_penalised_logistic(target, ratio, class_weight):
    l1, l2, design = 0.01 * ratio, 0.02 * (1 - ratio), penalised_design(standardize=False)
    peer = LogisticRegression(
        C=1 / (300 * (l1 + l2)),
        l1_ratio=l1 / (l1 + l2),
        solver="saga",
        tol=1e-12,
        max_iter=10**5,
        class_weight=class_weight,
    ).fit(design - design.mean(axis=0), FRAME[target])
    settings = {"l1_ratio": ratio, "standardize": False, "class_weight": class_weight}
    model = fit(COLUMNS, "logistic", target, lambda_=0.01, **settings, **FEATURES)
    assert_allclose(
        outputs(model, ROWS), peer.predict_proba(design - design.mean(axis=0)), atol=1e-7
    )


def test_least_squares_and_its_inference():
    peer, model = smf.ols(f"y ~ {FORMULA}", FRAME).fit(), fit(COLUMNS, "linear", **FEATURES)
    for field, expected in {
        "estimate": peer.params,
        "std_error": peer.bse,
        "robust_std_error": peer.HC1_se,
        "statistic": peer.tvalues,
        "p_value": peer.pvalues,
        "interval": peer.conf_int(),
    }.items():
        assert_allclose(column_of(model, field), expected, rtol=1e-9, err_msg=field)
    whole, train = model.summary.inference, assess(model).train
    assert_allclose(
        [whole.f_statistic, whole.p_value, whole.aic, whole.bic, train.r2, train.adjusted_r2],
        [peer.fvalue, peer.f_pvalue, peer.aic, peer.bic, peer.rsquared, peer.rsquared_adj],
        rtol=1e-9,
    )
    standardised = peer.params["a"] * FRAME.a.std() / FRAME.y.std()
    assert column_of(model, "standardized", ["a"]) == approx([standardised])
    intervals = [answer["interval"] for answer in predict(model, *ROWS[:5], interval=0.9)]
    assert_allclose(intervals, peer.get_prediction(FRAME[:5]).conf_int(obs=True, alpha=0.1))


def test_least_squares_through_the_origin():
    peer = smf.ols("y ~ 0 + a + b", FRAME).fit()
    model = fit(COLUMNS, "linear", features=["a", "b"], intercept=False)
    assert_allclose(column_of(model, "std_error", ["a", "b"]), peer.bse, rtol=1e-9)
    train = assess(model).train
    assert [train.r2, train.adjusted_r2, model.summary.inference.f_statistic] == approx(
        [peer.rsquared, peer.rsquared_adj, peer.fvalue], rel=1e-9
    )


def test_powers_logs_and_interactions_are_reported_in_the_columns_own_units():
    frame = FRAME.assign(
        green=FRAME.colour == "green", blue=FRAME.colour == "blue", size=np.exp(FRAME.c)
    )
    frame = frame.astype({"green": float, "blue": float, "member": float})
    formula = "y ~ a + I(a**2) + b + np.log(size) + green + blue + member + a:b + a:green + a:blue"
    peer = smf.ols(formula + " + green:member + blue:member", frame).fit()
    model = fit(
        COLUMNS | {"size": frame["size"]},
        "linear",
        features=["a", "b", "size", "colour", "member"],
        columns={"a": {"degree": 2}, "size": {"transform": "log"}},
        interactions=[["a", "b"], ["colour", "a"], ["colour", "member"]],
    )
    terms = ["(intercept)", "a", "a^2", "b", "log(size)", "colour=green", "colour=blue"]
    terms += ["member=true", "a:b", "a:colour=green", "a:colour=blue"]
    terms += ["colour=green:member=true", "colour=blue:member=true"]
    assert_allclose(column_of(model, "estimate", terms), peer.params, rtol=1e-8)
    assert_allclose(column_of(model, "std_error", terms), peer.bse, rtol=1e-8)
    assert_allclose(
        outputs(model, frame.astype({"member": bool}).to_dict("records")), peer.fittedvalues
    )
    standardised = peer.params["a:b"] * (frame.a * frame.b).std() / frame.y.std()
    assert column_of(model, "standardized", ["a:b"]) == approx([standardised])


def test_maximum_likelihood_and_its_inference():
    peer = smf.logit(f"flag ~ {FORMULA}", FRAME.astype({"flag": int}))
    plain, robust = peer.fit(disp=False), peer.fit(disp=False, cov_type="HC0")
    model = fit(COLUMNS, "logistic", "flag", lambda_=0, **FEATURES)
    for field, expected in {
        "estimate": plain.params,
        "std_error": plain.bse,
        "robust_std_error": robust.bse,
        "p_value": plain.pvalues,
        "interval": plain.conf_int(),
        "odds_ratio": np.exp(plain.params),
    }.items():
        assert_allclose(column_of(model, field), expected, rtol=1e-7, atol=1e-8, err_msg=field)
    whole = model.summary.inference
    assert [whole.likelihood_ratio, whole.aic, whole.bic] == approx(
        [plain.llr, plain.aic, plain.bic]
    )


def test_multinomial_maximum_likelihood():
    peer = sm.MNLogit(FRAME.kind, smf.ols(f"y ~ {FORMULA}", FRAME).exog).fit(disp=False)
    model = fit(COLUMNS, "logistic", "kind", lambda_=0, **FEATURES)
    for output, label in enumerate(["mid", "top"]):
        assert_allclose(column_of(model, "estimate", label=label), peer.params[output], atol=1e-7)
        assert_allclose(column_of(model, "std_error", label=label), peer.bse[output], rtol=1e-7)
    assert model.summary.inference.aic == approx(peer.aic)


@pytest.mark.parametrize("smoothing", [1, 0.1])
def test_naive_bayes_mixes_numbers_levels_and_words(smoothing):
    random = np.random.default_rng(0)
    words = [f"word{n}" for n in range(40)]
    notes = [" ".join(random.choice(words[: 20 + 20 * (kind == "top")], 7)) for kind in FRAME.kind]
    levels = np.column_stack([pd.factorize(FRAME[name])[0] for name in ("colour", "member")])
    parts = [
        (GaussianNB(var_smoothing=0), FRAME[["a", "b", "c"]]),
        (CategoricalNB(alpha=smoothing), levels),
        (MultinomialNB(alpha=smoothing), CountVectorizer().fit_transform(notes)),
    ]
    log_priors = np.log(FRAME.kind.value_counts(normalize=True).sort_index().to_numpy())
    joint = (
        sum(peer.fit(x, FRAME.kind).predict_joint_log_proba(x) for peer, x in parts)
        - 2 * log_priors
    )
    columns = COLUMNS | {"note": notes}
    model = fit(
        columns, "naive_bayes", "kind", smoothing=smoothing, exclude=["y", "flag", "visits"]
    )
    assert_allclose(outputs(model, records(columns)), softmax(joint, axis=1), atol=1e-10)
    why = predict(model, records(columns)[0], explain=True)[0]["explanation"]
    assert_allclose(list(why["log_likelihood"].values()), joint[0] - log_priors)
    assert why["log_evidence"] == approx(np.logaddexp.reduce(joint[0]))


def test_a_log_target_is_predicted_as_a_mean_in_its_own_units():
    price = np.exp(FRAME.y)
    peer = smf.ols("y ~ a + b", FRAME).fit()
    model = fit(
        COLUMNS | {"price": price},
        "linear",
        "price",
        features=["a", "b"],
        columns={"price": {"transform": "log"}},
    )
    expected = np.exp(peer.fittedvalues) * np.exp(peer.resid).mean()
    assert_allclose(outputs(model, ROWS), expected, rtol=1e-10)
    assert assess(model).train.mae == approx(abs(price - expected).mean())
    [answer] = predict(model, ROWS[0], explain=True, interval=0.95)
    why = answer["explanation"]
    assert (why["scale"], why["baseline"] + sum(why["contributions"].values())) == (
        "log",
        approx(np.log(answer["value"])),
    )
    assert_allclose([answer["interval"]], np.exp(peer.get_prediction(FRAME[:1]).conf_int(obs=True)))
