"""Finds out whether maximum likelihood has no finite optimum, and which terms are the cause.

Where terms separate the classes, the gradient fades to nothing while the coefficients run away.
Newton's next step tells the two apart: at a real optimum it is vanishingly short, and under
separation it still moves some row's log-odds by about one.
"""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.solvers.objective import FromRows
from core.solvers.quadratic import solve

Group = TypeVar("Group")

_STILL_MOVING = 0.1
_CERTAIN = 60  # Log-odds at which a row, such as a far outlier, no longer pulls on θ at all.
_NEGLIGIBLE = 1e-4
_MOST_TRIALS = 50


def separating(fit: FromRows, theta: Floats, groups: Mapping[Group, Ints]) -> list[Group]:
    """The groups of θ's rows that it takes to separate the classes; [] at a real optimum."""
    gradient = fit.measure(theta)[1].T.ravel()
    hessian = fit.hessian(theta, np.arange(len(theta)))
    step = -solve(hessian, gradient).reshape(theta.shape[1], -1).T
    if _largest_move(fit, theta, step) < _STILL_MOVING:
        return []

    direction = step if _separates(fit, step) or not _separates(fit, theta) else theta
    if direction.shape[1] > 1:
        direction = direction - direction.mean(axis=1, keepdims=True)
    size = {group: abs(direction[rows]).max(initial=0) for group, rows in groups.items()}
    least = _NEGLIGIBLE * max(size.values(), default=0)
    needed = sorted((group for group in groups if size[group] > least), key=size.__getitem__)
    for group in needed[:-1][:_MOST_TRIALS]:
        without = direction.copy()
        without[groups[group]] = 0
        if _separates(fit, without):
            direction = without
            needed.remove(group)
    return needed[::-1]


def _largest_move(fit: FromRows, theta: Floats, step: Floats) -> float:
    now, change = map(fit.scaling.coefficients, (theta, step))

    def largest(chunk: Chunk) -> float:
        return float(_margins(chunk, change).max(where=_margins(chunk, now) < _CERTAIN, initial=0))

    return fit.chunks.reduce(largest, max)


def _separates(fit: FromRows, direction: Floats) -> bool:
    coefficients = fit.scaling.coefficients(direction)

    def extremes(chunk: Chunk) -> Floats:
        margins = _margins(chunk, coefficients)
        return np.array([-margins.min(initial=0), margins.max(initial=0)])

    against, towards = np.max([*fit.chunks.map(extremes)], axis=0)
    return bool(towards > 0 and against <= _NEGLIGIBLE * towards)


def _margins(chunk: Chunk, coefficients: Floats) -> Floats:
    """How far each row's own class is favoured over each other one, in log-odds."""
    scores = chunk.design.times(coefficients)
    scores = np.pad(scores, [(0, 0), (1, 0)]) if scores.shape[1] == 1 else scores
    return np.take_along_axis(scores, chunk.y.astype(np.intp)[:, None], axis=1) - scores
