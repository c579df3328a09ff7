"""What keeps a category's levels sparse gives what dense arithmetic does."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx
from scipy import sparse
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from core.design.matrix import Chunk, Design
from core.design.moments import Moments
from core.execution.passes import Chunks, ThisMachine
from core.fitting.data import TrainingData
from core.settings import Settings
from core.solvers.qr import factorise
from tests.core.helpers import NO_VALIDATION, fit, table_of


def shops(rows, levels, seed=0):
    random = np.random.default_rng(seed)
    codes, x = np.arange(rows) % levels, random.normal(size=rows)
    y = 2 * x + random.normal(size=levels)[codes] + random.normal(size=rows) * (1 + abs(x))
    return {"x": x + 1e4, "shop": np.array([f"shop {code:04}" for code in codes]), "y": y}


@pytest.mark.parametrize("has_a_copy", [False, True])
def test_errors_beside_many_levels_are_the_textbook_ones(has_a_copy):
    columns = shops(2_400, 400)
    design = pd.get_dummies(pd.DataFrame(columns).drop(columns="y"), drop_first=True, dtype=float)
    peer = sm.OLS(columns["y"], sm.add_constant(design.assign(x=design.x - 1e4))).fit()
    columns |= {"twice": 2 * columns["x"]} if has_a_copy else {}
    asked = {"columns": {"shop": {"reference": "shop 0000"}}} | NO_VALIDATION
    summary = fit(table_of(columns, chunk_rows=1_000), "linear", **asked).summary
    found = [one for one in summary.coefficients[1:] if one.estimate is not None]
    assert summary.convergence.method == ("qr" if has_a_copy else "cholesky")
    assert_allclose([one.estimate for one in found], peer.params[1:], atol=1e-9)
    assert_allclose([one.std_error for one in found], peer.bse[1:], rtol=1e-8)
    assert_allclose([one.robust_std_error for one in found], peer.HC1_se[1:], rtol=1e-7)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_factor_drops_just_the_terms_that_earlier_ones_repeat(seed, intercept):
    random = np.random.default_rng(seed)
    towns = np.append(np.arange(120), random.integers(0, 120, 780))
    x = random.normal(5, 1, (900, 2))
    numbers = np.column_stack([x, x[:, 0] + 1e-7 * random.normal(size=900), towns % 7])
    levels = np.hstack([np.eye(120)[towns], np.eye(12)[towns // 10]])
    weight, whole = random.uniform(0.5, 2, 900), np.hstack([numbers, levels])
    rows = Chunk(Design(numbers, sparse.csr_array(levels)), x[:, 0], weight, np.zeros(900, np.int8))
    chunks = Chunks([rows.take(slice(0, 500)), rows.take(slice(500, 900))])
    factor = factorise(
        chunks, chunks.reduce(Moments.of), intercept, np.zeros(136), np.ones(136, bool), 4
    )
    scaled = (whole - factor.scaling.centre) * np.sqrt(weight / weight.sum())[:, None]
    ranks = [np.linalg.matrix_rank(scaled[:, : end + 1], tol=1e-10) for end in range(136)]
    assert factor.kept.tolist() == np.flatnonzero(np.diff(ranks, prepend=0)).tolist()
    expected = np.linalg.qr((scaled * factor.scaling.factor)[:, factor.kept], mode="r")
    assert_allclose(abs(factor.triangle.diagonal()), abs(expected.diagonal()), rtol=1e-6)


@pytest.mark.parametrize("type", ["ridge", "lasso"])
def test_tuning_from_sparse_sums_is_cross_validation(type):
    columns = shops(6_000, 600)
    table, y = table_of(columns, chunk_rows=2_500), columns["y"]
    summary = fit(table, type, standardize=False, **NO_VALIDATION).summary
    data = TrainingData.of(table, Settings(type=type, target="y").with_defaults(), ThisMachine())
    folds = PredefinedSplit(data.splitter.for_tuning(data.usable).fold_of_row)
    levels = sparse.csr_array(pd.get_dummies(columns["shop"], dtype=float).to_numpy())
    x = sparse.hstack([columns["x"][:, None] - 1e4, levels], format="csc")
    best = min(summary.path.points, key=lambda point: point.loss)

    def peer(rows):
        ridge = Ridge(2 * rows * best.lambda_, tol=1e-12)
        return ridge if type == "ridge" else Lasso(best.lambda_, tol=1e-10, max_iter=10**5)

    errors = cross_val_predict(peer(4_800), x, y, cv=folds) - y
    assert best.loss == approx(np.mean(errors**2) / 2, rel=1e-3)
    assert summary.coefficients[1].estimate == approx(peer(6_000).fit(x, y).coef_[0], rel=1e-6)
