"""Finds out whether maximum likelihood has no finite optimum, and which terms are the cause.

Where terms separate the classes, or single out rows of 0, the gradient fades to nothing while the
coefficients run away. Newton's next step tells the two apart: at a real optimum it is vanishingly
short, and under separation it still moves some row's margin by about one.
"""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.solvers.from_rows import FromRows
from core.solvers.objective import flat
from core.solvers.systems import solve

Group = TypeVar("Group")

_STILL_MOVING = 0.1
_CERTAIN = 60  # The margin at which a row, such as a far outlier, no longer pulls on θ at all.
_NEGLIGIBLE = 1e-4
_MOST_TRIALS = 50


def separating(fit: FromRows, theta: Floats, groups: Mapping[Group, Ints]) -> list[Group]:
    """The groups of θ's rows that it takes to separate the rows; [] at a real optimum."""
    gradient, moves = flat(fit.measure(theta)[1]), np.zeros(theta.size)
    hessian = fit.hessian(theta, np.arange(len(theta)))
    # With every class free, the Hessian is singular, and the damping for that hides a runaway.
    free = slice(len(theta) if theta.shape[1] > 1 else 0, None)
    moves[free] = -solve(hessian[free, free], gradient[free])
    step = moves.reshape(theta.shape[1], -1).T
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
    (now, change), family = map(fit.scaling.coefficients, (theta, step)), fit.family

    def largest(chunk: Chunk) -> float:
        pulls = family.margins(chunk.scores(now), chunk.y) < _CERTAIN
        moves = family.margins(chunk.design.times(change), chunk.y)
        return float(moves.max(where=pulls, initial=0))

    return fit.chunks.reduce(largest, max)


def _separates(fit: FromRows, direction: Floats) -> bool:
    coefficients, family = fit.scaling.coefficients(direction), fit.family

    def extremes(chunk: Chunk) -> Floats:
        margins = family.margins(chunk.design.times(coefficients), chunk.y)
        return np.array([-margins.min(initial=0), margins.max(initial=0)])

    against, towards = np.max([*fit.chunks.map(extremes)], axis=0)
    return bool(towards > 0 and against <= _NEGLIGIBLE * towards)
