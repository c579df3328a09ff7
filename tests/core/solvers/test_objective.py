"""Derivatives against finite differences, and optima against their conditions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from core.design.matrix import Chunk, Design
from core.design.moments import Moments
from core.execution.passes import Chunks
from core.families.catalog import family_for
from core.families.tweedie import Gamma, Poisson, Tweedie
from core.solvers.kernels import arrays_of, stochastic_steps
from core.solvers.problem import Problem, fold_moments
from core.solvers.shape import Shape


def posed(classes, dense=4, others=6, rows=90, density=0.3, l1_ratio=0.5, family=None):
    random = np.random.default_rng(classes)
    numbers = random.normal(3, 2, (rows, dense))
    indicators = sparse.csr_array((random.random((rows, others)) < density).astype(float))
    y = numbers[:, 0] + random.normal(size=rows)
    y = (
        np.digitize(y, np.quantile(y, np.arange(1, classes) / classes)).astype(float)
        if classes
        else y
    )
    whole = Chunk(
        Design(numbers, indicators), y, random.uniform(0.5, 2, rows), np.zeros(rows, np.int8)
    )
    family = family or family_for("logistic", classes, None)
    if family.link.scale == "log":
        y = np.exp(y / 4) * (family.name == "gamma" or random.random(rows) < 0.7)
        whole = replace(whole, y=y, offset=random.normal(0, 0.3, rows))
    chunks, terms = Chunks([whole.take(slice(0, 40)), whole.take(slice(40, rows))]), dense + others
    shape = Shape(rows, terms, dense, family.outputs, penalised=True)
    folds = fold_moments(chunks, shape, family, tunes=False)
    problem = Problem(
        chunks, shape, folds, family, True, l1_ratio, np.ones(terms), np.ones(terms, bool)
    )
    return problem, whole


def differences(function, theta, step=1e-6):
    nudges = np.eye(theta.size).reshape(-1, *theta.T.shape).transpose(0, 2, 1) * step
    return np.array([(function(theta + n) - function(theta - n)) / (2 * step) for n in nudges])


@pytest.mark.parametrize("density", [0.05, 0.3])
@pytest.mark.parametrize(
    ("classes", "family"),
    [(0, None), (2, None), (3, None), (0, Poisson()), (0, Gamma()), (0, Tweedie(power=1.3))],
)
def test_gradients_and_hessians_match_finite_differences(classes, family, density):
    problem, _ = posed(classes, density=density, family=family)
    theta = np.random.default_rng(1).normal(0, 0.3, problem.start.shape)
    rows, terms = problem.on_rows(problem.scaling), np.arange(len(theta))
    gradient = differences(rows.value, theta)
    hessian = differences(lambda at: rows.measure(at)[1].T.ravel(), theta)
    for fit in (rows, problem.fit):
        assert fit.measure(theta)[0] == pytest.approx(rows.value(theta), rel=1e-12)
        assert_allclose(fit.measure(theta)[1].T.ravel(), gradient, atol=1e-8)
        assert_allclose(fit.hessian(theta, terms), hessian, atol=1e-8)
    assert_allclose(rows.hessian(theta, terms, dense=False).toarray(), hessian, atol=1e-8)
    assert_allclose(rows.hessian_diagonal(theta).T.ravel(), hessian.diagonal(), atol=1e-8)
    assert_allclose(
        rows.hessian_times(theta)(theta).T.ravel(), hessian @ theta.T.ravel(), atol=1e-7
    )


@pytest.mark.parametrize("ratio", [0, 0.5, 1])
@pytest.mark.parametrize(("dense", "others"), [(4, 6), (3, 700), (600, 0)])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_optimality_conditions_hold_at_any_shape(classes, dense, others, ratio):
    problem, whole = posed(classes, dense, others, density=0.05, l1_ratio=ratio)
    strength = 0.003
    beta = problem.scaling.coefficients(problem.solver().minimise(problem.penalty(strength)).theta)
    x, slopes = whole.design.to_array(), beta[1:]
    scores = beta[0] + x @ slopes
    if classes > 2:
        errors = (
            np.exp(scores) / np.exp(scores).sum(1, keepdims=True)
            - np.eye(classes)[whole.y.astype(int)]
        )
    else:
        errors = (1 / (1 + np.exp(-scores)) if classes else scores) - whole.y[:, None]
    errors *= (whole.weight / whole.weight.sum())[:, None]
    pull = x.T @ errors + 2 * strength * (1 - ratio) * slopes
    assert_allclose(errors.sum(axis=0), 0, atol=1e-8)
    assert_allclose(pull[slopes != 0], -strength * ratio * np.sign(slopes[slopes != 0]), atol=1e-8)
    assert (abs(pull[slopes == 0]) <= strength * ratio + 1e-8).all()


def test_merged_moments_keep_their_digits_beside_a_large_offset():
    x = np.random.default_rng(0).integers(0, 1_000, (500, 2)).astype(float)
    design = Design(x + 1.7e12, sparse.csr_array((500, 0)))
    whole = Chunk(design, x[:, 0] + 1e12, np.ones(500), np.zeros(500, np.int8))
    merged = Chunks([whole.take(slice(at, at + 70)) for at in range(0, 500, 70)]).reduce(Moments.of)
    assert_allclose(merged.variance, x[:, [0, 1, 0]].var(axis=0), rtol=1e-6)


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize(("l1", "l2"), [(0, 0), (0.02, 0), (0, 0.1), (0.02, 0.1)])
def test_lazy_penalties_equal_the_textbook_steps(l1, l2, batch_size):
    _, whole = posed(0, rows=91, density=0.15)
    dense = np.pad(whole.design.dense, [(0, 0), (1, 0)], constant_values=1.0)
    x, order, rate = (
        np.hstack([dense, whole.design.sparse.toarray()]),
        np.arange(91)[::-1].copy(),
        0.01,
    )
    expected, penalised = np.full(11, 0.3), np.arange(11) > 0
    for batch in order.reshape(-1, batch_size):
        errors = whole.weight[batch] * (x[batch] @ expected - whole.y[batch])
        expected -= rate * (x[batch].T @ errors / batch_size + 2 * l2 * penalised * expected)
        expected = np.sign(expected) * np.maximum(abs(expected) - rate * l1 * penalised, 0)
    theta = np.full((1, 11), 0.3)
    rows = (dense, *arrays_of(whole.design.sparse), whole.y, whole.weight)
    stochastic_steps(*rows, order, theta, False, batch_size, rate, l1, l2)
    assert_allclose(theta[0], expected, atol=1e-12)
