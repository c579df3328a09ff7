"""The solvers of `core` on arrays in memory. Peers run at their default tolerances."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import skglm
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor as Glum
from glum import TweedieDistribution
from scipy import sparse
from sklearn import linear_model as sk
from sklearn.model_selection import PredefinedSplit
from sklearn.naive_bayes import GaussianNB

from benchmarks.racing import against_the_fastest, line, race
from core.design.matrix import Chunk, Design
from core.execution.passes import Chunks
from core.families.classes import Binomial
from core.families.gaussian import Gaussian
from core.families.tweedie import Gamma, Poisson, Tweedie
from core.fitting import tuning
from core.fitting.bayes import class_moments
from core.fitting.penalised import penalised
from core.fitting.splits import Fold
from core.solvers.descent import Descent, Regime, scaled_rows
from core.solvers.least_squares import least_squares
from core.solvers.problem import Problem, fold_moments
from core.solvers.qr import factorise
from core.solvers.shape import Shape
from core.training import one_thread_each

warnings.simplefilter("ignore")
CELLS_A_CHUNK = 2_000_000
GAUSSIAN = Gaussian()


@cache
def numbers(rows=500_000, terms=100):
    """Mildly correlated columns, of which twenty matter."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, terms)) + 0.5 * random.normal(size=(rows, 1))
    signal = x[:, :20] @ random.normal(0, 0.4, 20)
    return x, signal + random.normal(size=rows), (signal + random.logistic(size=rows) > 0) * 1.0


def chunks_of(x, y, others=None):
    """Laid out as training lays them out, with five folds."""
    others = sparse.csr_array((len(y), 0)) if others is None else others
    fold, size = (np.arange(len(y)) % 5).astype(np.int8), min(CELLS_A_CHUNK // x.shape[1], 65_536)
    parts = [slice(start, start + size) for start in range(0, len(y), size)]
    designs = [Design(np.asfortranarray(x[part]), others[part]) for part in parts]
    return Chunks(
        [Chunk(d, y[p], np.ones(d.rows), fold[p]) for d, p in zip(designs, parts, strict=True)]
    )


def pose(chunks, family=GAUSSIAN, l1_ratio=0, penalised=True, tunes=False):
    """Unstandardised, as the peers are."""
    design = chunks.items[0].design
    dense, terms = design.dense.shape[1], design.dense.shape[1] + design.sparse.shape[1]
    shape = Shape(sum(len(chunk.y) for chunk in chunks.items), terms, dense, 1, penalised)
    folds = fold_moments(chunks, shape, family, tunes)
    return Problem(
        chunks, shape, folds, family, True, l1_ratio, np.ones(terms), np.ones(terms, bool)
    )


@one_thread_each
def ours(chunks, strength, **problem):
    return penalised(pose(chunks, **problem), strength).coefficients[:, 0]


def theirs(estimator, x, y):
    return lambda: np.append(estimator.fit(x, y).intercept_, estimator.coef_)


def check_cost(answers, x, y, l1=0.0, l2=0.0, logistic=False):
    """Every peer solved the same problem, and none got lower."""

    def cost(beta):
        scores = beta[0] + x @ beta[1:]
        losses = np.logaddexp(0, scores * (1 - 2 * y)) if logistic else (scores - y) ** 2 / 2
        return losses.mean() + l1 * abs(beta[1:]).sum() + l2 * beta[1:] @ beta[1:]

    for name, beta in answers.items():
        assert -1e-12 <= cost(beta) / cost(answers["Lineal"]) - 1 < 1e-2, name


def least_squares_and_ridge():
    x, y, _ = numbers()
    chunks = chunks_of(x, y)

    @one_thread_each
    def with_errors():
        moments = pose(chunks, penalised=False).moments
        factor = factorise(chunks, moments, True, np.zeros(100), np.ones(100, dtype=bool), 100)
        beta, costs, _ = least_squares(chunks, moments, factor, len(y))
        variances = factor.solve(np.eye(100)).diagonal() * 2 * costs[-1] / (len(y) - 101)
        return beta[:, 0], np.sqrt(variances) * factor.scaling.factor

    peer = sm.OLS(y, sm.add_constant(x))
    slow, answers = race({"statsmodels": lambda: peer.fit().bse[1:]}, rounds=1)
    np.testing.assert_allclose(with_errors()[1], answers["statsmodels"], rtol=1e-9)
    for work, strength, lineal, learner in [
        ("Least squares with errors", 0, lambda: with_errors()[0], sk.LinearRegression()),
        ("Ridge", 1e-3, partial(ours, chunks, 1e-3), sk.Ridge(2e-3 * len(y))),
    ]:
        seconds, answers = race(
            {
                "Lineal": lineal,
                "XᵀX": lambda: x.T @ x,
                "scikit-learn": theirs(learner, x, y),
                "glum": theirs(Glum(alpha=2 * strength, l1_ratio=0), x, y),
            },
            rounds=5,
        )
        del answers["XᵀX"]
        check_cost(answers, x, y, l2=strength)
        work += ", 500,000 × 100"
        yield line(work, seconds["Lineal"], "one XᵀX", seconds.pop("XᵀX"), "s", at_most=2)
        yield against_the_fastest("the same", seconds | ({} if strength else slow), 1)


def lasso_path():
    x, y, _ = numbers()
    chunks = chunks_of(x, y)
    folds = [Fold(tuple(set(range(5)) - {k}), k) for k in range(5)]
    grid = tuning.strengths(pose(chunks, l1_ratio=1, tunes=True))

    @one_thread_each
    def lineal():
        problem = pose(chunks, l1_ratio=1, tunes=True)
        search = tuning.CrossValidation(problem, folds)
        curve = [search.at(strength) for strength in grid]
        penalised(problem, tuning.choose(curve, "best"))
        return [point.loss for point in curve]

    peer = sk.LassoCV(alphas=grid, cv=PredefinedSplit(np.arange(len(y)) % 5))
    seconds, answers = race({"Lineal": lineal, "LassoCV": lambda: peer.fit(x, y).mse_path_})
    assert len(answers["Lineal"]) == 100
    np.testing.assert_allclose(answers["Lineal"], answers["LassoCV"].mean(axis=1) / 2, rtol=1e-3)
    yield against_the_fastest("Lasso, 5 folds × 100 λ, 500,000 × 100", seconds, 15)


def logistic():
    x, _, y = numbers()
    learner = partial(sk.LogisticRegression, C=1 / (2e-5 * len(y)))
    seconds, answers = race(
        {
            "Lineal": partial(ours, chunks_of(x, y), 1e-5, family=Binomial()),
            "scikit-learn lbfgs": theirs(learner(), x, y),
            "scikit-learn newton-cholesky": theirs(learner(solver="newton-cholesky"), x, y),
            "glum": theirs(Glum(family="binomial", alpha=2e-5, l1_ratio=0), x, y),
        }
    )
    check_cost(answers, x, y, l2=1e-5, logistic=True)
    yield against_the_fastest("Logistic, 500,000 × 100", seconds, 2)


def counts_and_amounts():
    x, signal, _ = numbers()
    random, mean = np.random.default_rng(1), np.exp(signal / 4)
    events = random.poisson(mean)
    for family, y in [
        (Poisson(), events * 1.0),
        (Gamma(), random.gamma(2, mean / 2)),
        (Tweedie(power=1.5), random.gamma(2 * events, 0.5)),
    ]:
        learner = partial(sk.TweedieRegressor, power=family.p, link="log", alpha=2e-5)
        glum = Glum(family=TweedieDistribution(family.p), link="log", alpha=2e-5, l1_ratio=0)
        seconds, answers = race(
            {
                "Lineal": partial(ours, chunks_of(x, y), 1e-5, family=family),
                "scikit-learn lbfgs": theirs(learner(), x, y),
                "scikit-learn newton-cholesky": theirs(learner(solver="newton-cholesky"), x, y),
                "glum": theirs(glum, x, y),
            }
        )
        for beta in answers.values():
            np.testing.assert_allclose(beta, answers["Lineal"], atol=5e-3)
        yield against_the_fastest(f"{family.name.title()}, 500,000 × 100", seconds, 2)


def naive_bayes():
    x, _, y = numbers()
    chunks = chunks_of(x, y)
    lineal = one_thread_each(
        lambda: [moments.variance[:-1] for moments in class_moments(chunks, 2)]
    )
    seconds, answers = race({"Lineal": lineal, "GaussianNB": lambda: GaussianNB().fit(x, y).var_})
    np.testing.assert_allclose(answers["Lineal"], answers["GaussianNB"], rtol=1e-8)
    yield against_the_fastest("Gaussian naive Bayes, 500,000 × 100", seconds, 2)


def many_levels():
    random, rows = np.random.default_rng(0), 1_000_000
    x, y, _ = numbers(rows, 20)
    x, codes = x[:, :5].copy(), random.integers(0, 1_000, (rows, 3), dtype=np.int32)
    terms = (codes + np.array([0, 1_000, 2_000], np.int32)).ravel()
    levels = sparse.csr_array((np.ones(3 * rows), terms, np.arange(rows + 1, dtype=np.int32) * 3))
    y = y + levels @ random.normal(size=3_000)
    whole = sparse.hstack([x, levels], format="csr")
    frame = (
        pd.DataFrame(x)
        .add_prefix("x")
        .assign(**{f"c{n}": pd.Categorical(codes[:, n]) for n in range(3)})
    )
    seconds, answers = race(
        {
            "Lineal": partial(ours, chunks_of(x, y, levels), 1e-5),
            "scikit-learn": theirs(sk.Ridge(2e-5 * rows), whole, y),
            "glum": theirs(Glum(alpha=2e-5, l1_ratio=0), frame, y),
            "skglm": theirs(skglm.ElasticNet(2e-5, l1_ratio=1e-9), sparse.csc_matrix(whole), y),
        }
    )
    check_cost(answers, whole, y, l2=1e-5)
    yield against_the_fastest("Ridge, 1,000,000 rows, 3 × 1,000 levels", seconds, 1)


def wide_lasso():
    x, y, _ = numbers(1_000, 5_000)
    x = np.asfortranarray(x)
    seconds, answers = race(
        {
            "Lineal": partial(ours, chunks_of(x, y), 0.05, l1_ratio=1),
            "scikit-learn": theirs(sk.Lasso(0.05), x, y),
            "skglm": theirs(skglm.Lasso(0.05), x, y),
            "glum": theirs(Glum(alpha=0.05, l1_ratio=1), x, y),
        },
        rounds=5,
    )
    check_cost(answers, x, y, l1=0.05)
    yield against_the_fastest("Lasso, 1,000 × 5,000", seconds, 1)


def stochastic_epoch():
    x, y, _ = numbers()
    problem, random = pose(chunks_of(x, y)), np.random.default_rng(0)
    stated = problem.stated(centred=False)
    descent = Descent(
        problem.on_rows(stated), problem.stated_penalty(1e-4), Regime("stochastic"), len(y)
    )
    rows = [scaled_rows(chunk, stated, 1.0) for chunk in problem.chunks]

    def lineal():
        theta = np.zeros((1, 101))
        for chunk in rows:
            descent.sweep(chunk, random.permutation(len(chunk.y)), theta, 1e-4)
        return theta[0]

    peer = sk.SGDRegressor(alpha=2e-4, learning_rate="constant", eta0=1e-4, max_iter=1, tol=None)
    seconds, answers = race({"Lineal": lineal, "SGDRegressor": theirs(peer, x, y)})
    np.testing.assert_allclose(answers["Lineal"], answers["SGDRegressor"], atol=0.05)
    yield against_the_fastest("An epoch of stochastic descent, 500,000 × 100", seconds, 1)


BENCHMARKS = [
    least_squares_and_ridge,
    lasso_path,
    logistic,
    counts_and_amounts,
    naive_bayes,
    many_levels,
    wide_lasso,
    stochastic_epoch,
]
