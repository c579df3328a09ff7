"""The loops that are sequential by nature, compiled on import and cached on disk."""

import math
from typing import Any

import numpy as np
from numba import njit

from core.base import Floats, Ints
from core.execution.compiling import compiled
from core.families.links import sigmoid, softmax

_CSR = "f8[::1], i4[::1], i4[::1]"


@compiled("f8(f8, f8)", inline="always")
def _soft_threshold(value: float, by: float) -> float:
    return math.copysign(max(abs(value) - by, 0.0), value) + 0.0


@compiled(f"void({_CSR}, f8[::1], f8[::1], f8[::1], f8[::1], f8, i8)")
def coordinate_descent(
    values: Floats,
    columns: Ints,
    starts: Ints,
    diagonal: Floats,
    l1: Floats,
    theta: Floats,
    gradient: Floats,
    tolerance: float,
    sweeps: int,
) -> None:
    """Minimises a quadratic plus Σ l1·|θ|, one θ at a time, in `theta` and `gradient` themselves.

    The Hessian is in CSR form, where a full row needs no `columns`. It stops early when a sweep
    finds no violation above the tolerance.
    """
    for _ in range(sweeps):
        worst = 0.0
        for j in range(len(theta)):
            if diagonal[j] <= 0:
                continue
            best = _soft_threshold(theta[j] * diagonal[j] - gradient[j], l1[j]) / diagonal[j]
            step = best - theta[j]
            if step == 0:
                continue
            theta[j], worst = best, max(worst, abs(step) * diagonal[j])
            row = values[starts[j] : starts[j + 1]]
            if len(row) == len(theta):
                for i in range(len(row)):
                    gradient[i] += step * row[i]
            else:
                for i in range(len(row)):
                    gradient[columns[starts[j] + i]] += step * row[i]
        if worst <= tolerance:
            return


@compiled(f"void({_CSR}, i8, f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8, i8)")
def descent_on_rows(
    values: Floats,
    rows: Ints,
    starts: Ints,
    height: int,
    ridge: Floats,
    diagonal: Floats,
    l1: Floats,
    theta: Floats,
    gradient: Floats,
    tolerance: float,
    sweeps: int,
) -> None:
    """The same for ZᵀZ + diag(ridge), from Z's columns. It keeps the moves of Z's rows instead."""
    start, moves = theta.copy(), np.zeros(height)
    for _ in range(sweeps):
        worst = 0.0
        for j in range(len(theta)):
            if diagonal[j] <= 0:
                continue
            slope = gradient[j] + ridge[j] * (theta[j] - start[j])
            for at in range(starts[j], starts[j + 1]):
                slope += values[at] * moves[rows[at]]
            best = _soft_threshold(theta[j] * diagonal[j] - slope, l1[j]) / diagonal[j]
            step = best - theta[j]
            if step == 0:
                continue
            theta[j], worst = best, max(worst, abs(step) * diagonal[j])
            for at in range(starts[j], starts[j + 1]):
                moves[rows[at]] += step * values[at]
        if worst <= tolerance:
            return


@compiled("f8(f8, i8, f8, f8)", inline="always")
def _catch_up(theta: float, steps: int, decay: float, threshold: float) -> float:
    """A pending soft threshold, then the penalty of `steps` − 1 steps with no gradient."""
    if steps == 1 or decay == 1:
        return _soft_threshold(theta, threshold * steps)
    decayed = decay ** (steps - 1)
    return _soft_threshold(theta * decayed, threshold * (1 - decayed * decay) / (1 - decay))


_sigmoid, _softmax = (njit(inverse, inline="always") for inverse in (sigmoid, softmax))


@compiled("void(f8[::1], f8, b1)")
def _scores_to_gradients(scores: Floats, y: float, classifies: bool) -> None:
    """The mean less the target. Compiled, NumPy itself supplies a link's operations."""
    if len(scores) == 1:
        scores[0] = (_sigmoid(scores[0], np) if classifies else scores[0]) - y
        return
    scores[:] = _softmax(scores, np)
    scores[int(y)] -= 1


@compiled(
    f"void(f8[:, ::1], {_CSR}, f8[::1], f8[::1], i8[::1], f8[:, ::1], b1, i8, f8, f8, f8)",
    fastmath={"reassoc", "contract"},
)
def stochastic_steps(
    dense: Floats,
    values: Floats,
    columns: Ints,
    starts: Ints,
    y: Floats,
    weight: Floats,
    order: Ints,
    theta: Floats,
    classifies: bool,
    batch_size: int,
    rate: float,
    l1: float,
    l2: float,
) -> None:
    """Proximal gradient steps over batches of rows. `theta` is (outputs, terms), changed in place.

    `dense` is scaled, with the intercept's column first. A sparse term pays the penalty of the
    steps that it sat out when it next occurs, so a step costs only its non-zeros.
    """
    outputs, split = len(theta), dense.shape[1]
    decay, threshold = 1 - 2 * rate * l2, rate * l1
    gradients = np.empty((min(batch_size, len(order)), outputs))
    paid_until = np.zeros(theta.shape[1] - split, np.int64)
    owes = np.zeros(len(paid_until), np.bool_)
    step = 0
    for first in range(0, len(order), batch_size):
        size = min(batch_size, len(order) - first)
        for b in range(size):
            row = order[first + b]
            for k in range(outputs):
                score = 0.0
                for j in range(split):
                    score += theta[k, j] * dense[row, j]
                gradients[b, k] = score
            for at in range(starts[row], starts[row + 1]):
                j = columns[at]
                for k in range(outputs):
                    if paid_until[j] < step:
                        due = theta[k, split + j] * (1.0 if owes[j] else decay)
                        theta[k, split + j] = _catch_up(due, step - paid_until[j], decay, threshold)
                    gradients[b, k] += theta[k, split + j] * values[at]
                paid_until[j], owes[j] = step, False
            _scores_to_gradients(gradients[b], y[row], classifies)
        if decay != 1:
            for k in range(outputs):
                for j in range(1, split):
                    theta[k, j] *= decay
        for b in range(size):
            row = order[first + b]
            pull = rate * weight[row] / len(gradients)
            for k in range(outputs):
                move = pull * gradients[b, k]
                for j in range(split):
                    theta[k, j] -= move * dense[row, j]
            for at in range(starts[row], starts[row + 1]):
                j = columns[at]
                for k in range(outputs):
                    theta[k, split + j] *= 1.0 if owes[j] else decay
                    theta[k, split + j] -= pull * gradients[b, k] * values[at]
                owes[j] = True
        if threshold:
            for k in range(outputs):
                for j in range(1, split):
                    theta[k, j] = _soft_threshold(theta[k, j], threshold)
        step += 1
    for j in range(len(paid_until)):
        for k in range(outputs if paid_until[j] < step else 0):
            due = theta[k, split + j] * (1.0 if owes[j] else decay)
            theta[k, split + j] = _catch_up(due, step - paid_until[j], decay, threshold)


@compiled("UniTuple(f8, 2)(f8, f8, f8, f8)", inline="always")
def _add_product(high: float, low: float, a: float, b: float) -> tuple[float, float]:
    """high + low + a·b, as a float and its rounding error (Dekker's product, Knuth's sum)."""
    product = a * b
    a_split, b_split = a * 134217729.0, b * 134217729.0
    a_top, b_top = a_split - (a_split - a), b_split - (b_split - b)
    a_rest, b_rest = a - a_top, b - b_top
    low += ((a_top * b_top - product) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest
    total = high + product
    taken = total - high
    return total, low + ((high - (total - taken)) + (product - taken))


@compiled(f"f8({_CSR}, f8[::1], f8[::1], f8[:, ::1], f8[:, ::1])")
def precise_gradient(
    values: Floats,
    columns: Ints,
    starts: Ints,
    y: Floats,
    weight: Floats,
    beta: Floats,
    gradient: Floats,
) -> float:
    """Adds XᵀW(y − Xβ) to `gradient` in twice the precision of a float, and returns Σw(y − Xβ)².

    `beta` and `gradient` hold each number as a float and its remainder, side by side.
    """
    squares = 0.0
    for row in range(len(y)):
        high, low = y[row], 0.0
        for at in range(starts[row], starts[row + 1]):
            j = columns[at]
            high, low = _add_product(high, low - values[at] * beta[j, 1], -values[at], beta[j, 0])
        squares += weight[row] * (high + low) ** 2
        high, low = _add_product(0.0, weight[row] * low, weight[row], high)
        for at in range(starts[row], starts[row + 1]):
            j = columns[at]
            rest = gradient[j, 1] + values[at] * low
            gradient[j, 0], gradient[j, 1] = _add_product(gradient[j, 0], rest, values[at], high)
    return squares


def arrays_of(matrix: Any) -> tuple[Floats, Ints, Ints]:
    """A CSR matrix as the kernels take it."""
    values, columns, starts = matrix.data, matrix.indices, matrix.indptr
    return values, columns.astype(np.int32, copy=False), starts.astype(np.int32, copy=False)
