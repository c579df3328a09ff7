"""Minimises Σw(y − Xβ)², to the last digit that the data support.

A first solution comes from the moments. Unless the problem is both large and benign, it is then
refined against residuals computed in twice the precision of a float (Björck, 1967).
"""

from typing import NamedTuple

import numpy as np

from core.base import Floats
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.execution.passes import Chunks
from core.solvers.kernels import arrays_of, precise_gradient
from core.solvers.qr import Factor

_SMALL = 1_000_000  # Cells, below which refinement costs too little to skip.
_NEARLY_EXACT = 1e-5  # 1 − R², below which the moments cannot give the residual sum of squares.
_REFINEMENTS = 8


class LeastSquares(NamedTuple):
    beta: Floats
    """The design's coefficients, intercept first: each as a float and what that left over."""
    costs: list[float]
    optimality: float


def least_squares(
    chunks: Chunks[Chunk], moments: Moments, factor: Factor, rows: int
) -> LeastSquares:
    scaling, kept = factor.scaling, factor.kept + 1

    def correction(gradient: Floats) -> Floats:
        theta = np.zeros_like(gradient)
        theta[0], theta[kept] = gradient[0], factor.solve(gradient[kept])
        return theta

    y_centre = moments.mean[-1] * scaling.intercept
    with_y = moments.about(np.append(scaling.centre, y_centre))[-1]
    gradient = np.append(y_centre, with_y[:-1] * scaling.factor)[:, None]
    theta = correction(gradient)
    beta = np.pad(scaling.coefficients(theta), [(0, 0), (0, 1)])
    unexplained, unit = with_y[-1] - theta[1:, 0] @ gradient[1:, 0], np.sqrt(with_y[-1]) or 1.0
    is_benign = not factor.by_qr and unexplained > _NEARLY_EXACT * with_y[-1]
    if is_benign and rows * len(beta) > _SMALL:
        left = factor.triangle.T @ (factor.triangle @ theta[kept]) - gradient[kept]
        return LeastSquares(beta, [unexplained / 2], float(abs(left).max(initial=0) / unit))

    costs, last_size = [], np.inf
    for _ in range(_REFINEMENTS):
        squares, precise = _residual_pass(chunks, beta)
        gradient = scaling.gradient(precise[:, :1]) / moments.weight
        theta = correction(gradient)
        costs.append(squares / moments.weight / 2)
        size = abs(theta).max()
        if size <= 1e-24 * unit or size > last_size / 2:
            break
        beta, last_size = _add(beta, np.pad(scaling.coefficients(theta), [(0, 0), (0, 1)])), size
    return LeastSquares(beta, costs, float(abs(gradient).max() / unit))


def _residual_pass(chunks: Chunks[Chunk], beta: Floats) -> tuple[float, Floats]:
    def of_chunk(chunk: Chunk) -> tuple[float, Floats]:
        rows = chunk.design.to_csr()
        gradient, y, weight = np.zeros_like(beta), np.array(chunk.y), np.array(chunk.weight)
        squares = precise_gradient(*arrays_of(rows), y, weight, np.array(beta), gradient)
        return squares, _add(gradient, np.zeros_like(gradient))

    return chunks.reduce(of_chunk, lambda a, b: (a[0] + b[0], _add(a[1], b[1])))


def _add(left: Floats, right: Floats) -> Floats:
    """The sum of numbers that are each held as a float and a remainder."""
    high, error = _two_sum(left[:, 0], right[:, 0])
    return np.column_stack(_two_sum(high, error + left[:, 1] + right[:, 1]))


def _two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    total = a + b
    taken = total - a
    return total, (a - (total - taken)) + (b - taken)
