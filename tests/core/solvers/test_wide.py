"""More terms than rows, and very many sparse ones."""

import re
import tracemalloc

import numpy as np
import pytest
from pytest import approx
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression

from core.errors import TrainingError
from core.execution.passes import Runner
from tests.core.helpers import NO_VALIDATION, estimates, fit, outputs, read, records, table_of


def test_a_lasso_with_fifty_times_more_terms_than_rows():
    random = np.random.default_rng(0)
    x = random.normal(size=(100, 5_000))
    y = x[:, :10] @ np.arange(1, 11) + random.normal(size=100)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    peer = Lasso(0.1, tol=1e-10, max_iter=10**6).fit(z, y)
    optimal = np.mean((peer.predict(z) - y) ** 2) / 2 + 0.1 * abs(peer.coef_).sum()
    model = fit(
        {f"x{j}": x[:, j] for j in range(5_000)} | {"y": y}, "lasso", lambda_=0.1, **NO_VALIDATION
    )
    assert model.summary.convergence.cost[-1] == approx(optimal, rel=1e-9)
    assert model.summary.selection.kept == [f"x{j}" for j in np.flatnonzero(peer.coef_)]


def test_least_squares_with_more_terms_than_rows_keeps_the_first_that_fit():
    columns = dict(zip("abcdefy", np.random.default_rng(0).normal(size=(7, 4)), strict=True))
    model = fit(columns, "linear")
    assert [term for term, value in estimates(model).items() if value is None] == ["d", "e", "f"]
    assert outputs(model, records(columns)) == approx(columns["y"])


def test_an_l1_logistic_on_words(shared_data):
    table = read(shared_data / "SMSSpamCollection", header_row=0)
    [frame] = table.frames()
    counts = CountVectorizer(analyzer=lambda text: re.findall(r"\w+|[$£€¥₹]", text.lower()))
    x, y = counts.fit_transform(frame["column_2"]), (frame["column_1"] == "spam").to_numpy()
    # A large intercept_scaling all but frees liblinear's intercept from the penalty.
    peer = LogisticRegression(
        C=1 / (len(y) * 1e-3),
        l1_ratio=1,
        solver="liblinear",
        intercept_scaling=100,
        tol=1e-7,
        max_iter=1_000,
    ).fit(x, y)
    loss = np.logaddexp(0, peer.decision_function(x) * (1 - 2 * y)).mean()
    model = fit(table, "logistic", "column_1", lambda_=1e-3, l1_ratio=1, **NO_VALIDATION)
    assert model.summary.convergence.cost[-1] == approx(
        loss + 1e-3 * abs(peer.coef_).sum(), rel=1e-6
    )


@pytest.fixture(scope="module")
def many_levels_and_words():
    random = np.random.default_rng(0)
    shop = np.tile(np.arange(50_000), 2)
    words = random.permutation(500_000).reshape(-1, 5) % 100_000
    notes = [" ".join(f"w{word}" for word in row) for row in words.tolist()]
    y = random.normal(size=50_000)[shop] + random.normal(0, 0.1, len(shop))
    return table_of({"shop": [f"shop {n}" for n in shop], "note": notes, "y": y})


@pytest.mark.parametrize(("type", "strength"), [("ridge", 1e-6), ("lasso", 5e-6)])
def test_memory_follows_the_non_zeros(many_levels_and_words, type, strength):
    tracemalloc.start()
    model = fit(
        many_levels_and_words,
        type,
        lambda_=strength,
        columns={"shop": {"as": "category"}},
        **NO_VALIDATION,
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.predictor.plan.width == 150_000
    assert model.summary.convergence.optimality < 1e-9
    assert peak < 500e6  # The dense design would take 120 GB.


def test_what_cannot_fit_is_refused_with_the_estimate():
    columns = {"shop": [f"shop {n % 1_500}" for n in range(6_000)], "y": np.arange(6_000) % 7}
    with pytest.raises(
        TrainingError, match=r"1,499 coefficients would take about \d+ MB"
    ) as refusal:
        fit(columns, "linear", runner=Runner(memory=50 * 2**20))
    assert (refusal.value.code, refusal.value.column) == ("out_of_memory", "shop")


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_descent_on_the_rows_of_words_finds_the_optimum(l1_ratio):
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, 2_001)
    codes = random.choice(2_000, (1_200, 20), p=shares / shares.sum())
    y = random.normal(size=2_000)[codes].sum(axis=1) + random.normal(size=1_200)
    notes = [" ".join(f"w{code}" for code in row) for row in codes]
    asked = {"lambda_": 0.003, "l1_ratio": l1_ratio} | NO_VALIDATION
    table = table_of({"note": notes, "y": y}, chunk_rows=500)
    cost = fit(table, "elastic_net", **asked).summary.convergence.cost[-1]
    x, l1, l2 = CountVectorizer().fit_transform(notes), 0.003 * l1_ratio, 0.003 * (1 - l1_ratio)
    peer = ElasticNet(l1 + 2 * l2, l1_ratio=l1 / (l1 + 2 * l2), tol=1e-9, max_iter=10**5).fit(x, y)
    penalty = l1 * abs(peer.coef_).sum() + l2 * peer.coef_ @ peer.coef_
    assert np.count_nonzero(peer.coef_) > 500
    assert cost == approx(np.mean((peer.predict(x) - y) ** 2) / 2 + penalty, rel=1e-7)
