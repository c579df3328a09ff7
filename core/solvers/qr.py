"""A triangular factor of the design that is accurate however poorly the design is conditioned.

The Cholesky factor of the Gram matrix is nearly free, but it squares the condition number. When
that would cost digits, a second pass factors the rows themselves, and finds the redundant terms.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from core.base import Bools, Floats, Ints
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.execution.passes import Chunks
from core.solvers.objective import Scaling

_WELL_CONDITIONED = 1e-3  # 1 / condition of R, at which the Gram matrix still gives 10 digits.
_ROUNDING = 1e-13  # What QR leaves of a term that the earlier ones repeat exactly.
_BLOCK_ROWS = 4_096


@dataclass(frozen=True)
class Factor:
    """RᵀR is the mean of zzᵀ, where z holds the `kept` terms as `scaling` sees them."""

    triangle: Floats
    kept: Ints
    scaling: Scaling
    by_qr: bool

    def solve(self, right: Floats) -> Floats:
        """(RᵀR)⁻¹ · right"""
        solution: Floats = linalg.cho_solve((self.triangle, False), right, check_finite=False)
        return solution


def factorise(
    chunks: Chunks[Chunk], moments: Moments, intercept: bool, grain: Floats, in_use: Bools
) -> Factor:
    """`grain` is the rounding error of each term's values, in its own units."""
    centre = moments.mean[:-1] * intercept
    square = moments.variance[:-1] + (moments.mean[:-1] - centre) ** 2
    varying = np.flatnonzero(square * in_use)
    factor = np.zeros(len(square))
    factor[varying] = square[varying] ** -0.5
    gram = moments.about(np.append(centre, 0.0))[np.ix_(varying, varying)]
    triangle, failed = linalg.lapack.dpotrf(gram * factor[varying] * factor[varying, None])
    noise = _ROUNDING + (grain * factor)[varying]
    if not len(varying) or (not failed and _is_sound(triangle, noise)):
        return Factor(triangle, varying, Scaling(centre, factor, intercept), by_qr=False)
    rows_factor = _factor_rows(chunks, Scaling(centre, factor, intercept), varying)
    triangle, independent = _drop_redundant(rows_factor / np.sqrt(moments.weight), noise)
    kept = varying[independent]
    factor = np.where(np.isin(np.arange(len(factor)), kept), factor, 0.0)
    return Factor(triangle, kept, Scaling(centre, factor, intercept), by_qr=True)


def _is_sound(triangle: Floats, noise: Floats) -> bool:
    return bool(linalg.lapack.dtrcon(triangle)[0] > max(_WELL_CONDITIONED, noise.max()))


def _factor_rows(chunks: Chunks[Chunk], scaling: Scaling, terms: Ints) -> Floats:
    """The column of ones goes first, and takes up whatever rounding left of the means."""
    centre, factor, intercept = scaling.centre[terms], scaling.factor[terms], scaling.intercept
    size = len(terms) + intercept

    def of_chunk(chunk: Chunk) -> Floats:
        triangle = np.zeros((size, size), order="F")
        for start in range(0, len(chunk.y), _BLOCK_ROWS):
            block = chunk.take(slice(start, start + _BLOCK_ROWS))
            scaled = (block.design.to_array()[:, terms] - centre) * factor
            rows = np.pad(scaled, [(0, 0), (intercept, 0)], constant_values=1.0)
            triangle = _absorb(triangle, rows * np.sqrt(block.weight)[:, None])
        return triangle

    return chunks.reduce(of_chunk, _absorb)[intercept:, intercept:]


def _absorb(triangle: Floats, rows: Floats) -> Floats:
    """The triangular factor of a triangle stacked on more rows."""
    stacked: Floats = linalg.lapack.dtpqrt(0, min(32, len(triangle)), triangle, rows)[0]
    return stacked


def _drop_redundant(triangle: Floats, noise: Floats) -> tuple[Floats, list[int]]:
    """Goes left to right, so that of two copies the later is dropped."""
    work = np.ascontiguousarray(triangle)
    kept_factor = np.zeros_like(work, order="F")
    kept: list[int] = []
    for term in range(len(work)):
        rank = len(kept)
        explained, rest = work[:rank, term], work[rank : term + 1, term]
        length = float(np.linalg.norm(rest))
        if length < 1e3 * noise.max():
            recipe = linalg.solve_triangular(kept_factor[:rank, :rank], explained)
            if length <= noise[term] + abs(recipe) @ noise[kept]:
                continue
        if len(rest) > 1:
            _reflect_to_first_row(work[rank : term + 1, term:], length)
        kept_factor[: rank + 1, rank] = work[: rank + 1, term]
        kept.append(term)
    return kept_factor[: len(kept), : len(kept)], kept


def _reflect_to_first_row(block: Floats, length: float) -> None:
    """Householder's reflection, which leaves the first column zero below its top."""
    normal = block[:, 0].copy()
    normal[0] += np.copysign(length, normal[0])
    block -= np.outer(normal, 2 * (normal @ block) / (normal @ normal))
