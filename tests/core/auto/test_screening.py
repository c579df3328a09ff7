import numpy as np
import pytest

from core.auto.screening import Residuals, Terms


def gains_by_refitting(x, slope, curvature, penalty):
    gains = []
    for row in range(len(x)):
        rest = np.arange(len(x)) != row
        gram = x[rest].T @ (x[rest] * curvature[rest, None]) + penalty * np.eye(x.shape[1])
        step = x[row] @ np.linalg.solve(gram, x[rest].T @ slope[rest])
        gains.append(step @ slope[row] - curvature[row] * step @ step / 2)
    return gains


@pytest.mark.parametrize("outputs", [1, 3])
def test_gains_are_those_of_leaving_each_row_out(outputs):
    random = np.random.default_rng(outputs)
    slope, curvature = random.normal(size=(30, outputs)), random.uniform(0.1, 1, 30)
    residuals = Residuals(slope, curvature, 0.7)

    levels = random.integers(0, 9, 30)
    expected = gains_by_refitting(np.eye(9)[levels], slope, curvature, 0.7)
    assert residuals.gains(Terms(levels=levels)) == pytest.approx(expected)

    numbers = random.normal(50, 9, (30, 2))
    x = numbers - np.average(numbers, axis=0, weights=curvature)
    expected = gains_by_refitting(x / np.sqrt((x**2).mean(axis=0)), slope, curvature, 0.7)
    assert residuals.gains(Terms(numbers)) == pytest.approx(expected)
