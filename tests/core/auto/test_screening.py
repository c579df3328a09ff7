import numpy as np
import pytest

from core.auto.screening import Variables
from core.evaluation.lack_of_fit import WorkingResiduals


def gains_by_refitting(x, gradient, curvature, penalty):
    gains = []
    for row in range(len(x)):
        rest = np.arange(len(x)) != row
        gram = x[rest].T @ (x[rest] * curvature[rest, None]) + penalty * np.eye(x.shape[1])
        step = x[row] @ np.linalg.solve(gram, x[rest].T @ gradient[rest])
        gains.append(step @ gradient[row] - curvature[row] * step @ step / 2)
    return gains


@pytest.mark.parametrize("outputs", [1, 3])
def test_gains_are_those_of_leaving_each_row_out(outputs):
    random = np.random.default_rng(outputs)
    gradient, curvature = random.normal(size=(30, outputs)), random.uniform(0.1, 1, 30)
    residuals = WorkingResiduals.of(gradient.T, curvature, 0.7)

    levels = random.integers(0, 9, 30)
    expected = gains_by_refitting(np.eye(9)[levels], gradient, curvature, 0.7)
    assert Variables(levels=levels).gains(residuals) == pytest.approx(expected)

    numbers = random.normal(50, 9, (30, 2))
    x = numbers - np.average(numbers, axis=0, weights=curvature)
    expected = gains_by_refitting(x / np.sqrt((x**2).mean(axis=0)), gradient, curvature, 0.7)
    assert Variables(numbers.T).gains(residuals) == pytest.approx(expected)
