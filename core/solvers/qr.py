"""A triangular factor of the design that is accurate however poorly the design is conditioned.

The Cholesky factor of the Gram matrix is nearly free, but it squares the condition number. When
that would cost digits, the rows themselves are factored, which also finds the redundant terms.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from core.base import Bools, Floats, Ints
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.execution.passes import Chunks
from core.solvers.objective import Scaling
from core.solvers.row_factor import factor_rows

_WELL_CONDITIONED = 1e-3  # 1 / condition of R, at which the Gram matrix still gives 10 digits.
_ROUNDING = 1e-13  # What QR leaves of a term that the earlier ones repeat exactly.
_POWER_STEPS = 6


@dataclass(frozen=True)
class Factor:
    """RᵀR is the mean of zzᵀ, where z holds the `kept` terms as `scaling` sees them."""

    triangle: Floats
    kept: Ints
    scaling: Scaling
    by_qr: bool

    @cached_property
    def is_well_conditioned(self) -> bool:
        return not self.by_qr or _conditioning(self.triangle) > _WELL_CONDITIONED

    def solve(self, right: Floats) -> Floats:
        """(RᵀR)⁻¹ · right"""
        solution: Floats = linalg.cho_solve((self.triangle, False), right, check_finite=False)
        return solution


def factorise(
    chunks: Chunks[Chunk],
    moments: Moments,
    intercept: bool,
    grain: Floats,
    in_use: Bools,
    dense_terms: int,
) -> Factor:
    """`grain` is the rounding error of each term's values, in its own units."""
    centre = moments.mean[:-1] * intercept
    square = moments.variance[:-1] + (moments.mean[:-1] - centre) ** 2
    varying = np.flatnonzero(square * in_use)
    factor = np.zeros(len(square))
    factor[varying] = square[varying] ** -0.5
    gram = moments.about(np.append(centre, 0.0))[:-1, :-1]
    gram = gram if len(varying) == len(gram) else gram[np.ix_(varying, varying)]
    gram = gram * factor[varying] * factor[varying, None]
    triangle, failed = linalg.lapack.dpotrf(gram.T)
    noise, scaling = _ROUNDING + (grain * factor)[varying], Scaling(centre, factor, intercept)
    if not len(varying) or (
        not failed and _conditioning(triangle) > max(_WELL_CONDITIONED, *noise)
    ):
        return Factor(triangle, varying, scaling, by_qr=False)
    rows_factor = factor_rows(chunks, scaling, varying, gram, dense_terms, moments.weight)
    triangle, independent = _drop_redundant(rows_factor, noise)
    kept = varying[independent]
    factor = np.where(np.isin(np.arange(len(factor)), kept), factor, 0.0)
    return Factor(triangle, kept, Scaling(centre, factor, intercept), by_qr=True)


@np.errstate(all="ignore")
def _conditioning(triangle: Floats) -> float:
    """The least singular value over the largest, by the power method.

    LAPACK's estimate is in another norm, in which every category of many levels looks singular.
    """
    if not len(triangle):
        return 1.0
    triangle = np.asfortranarray(triangle)
    strong = weak = np.random.default_rng(0).normal(size=len(triangle))
    for _ in range(_POWER_STEPS):
        strong = triangle.T @ (triangle @ (strong / np.linalg.norm(strong)))
        weak = linalg.lapack.dpotrs(triangle, weak / np.linalg.norm(weak))[0]
    return float((np.linalg.norm(strong) * np.linalg.norm(weak)) ** -0.5)


def _drop_redundant(triangle: Floats, noise: Floats) -> tuple[Floats, list[int]]:
    """Goes left to right, so that of two copies the later is dropped."""
    work = np.ascontiguousarray(triangle)
    kept_factor = np.eye(len(work), order="F")  # Whole from the start, so that no solve copies it.
    kept: list[int] = []
    for term in range(len(work)):
        rank = len(kept)
        rest = work[rank : term + 1, term]
        length = float(np.linalg.norm(rest))
        if length < 1e3 * noise.max():
            explained = np.pad(work[:rank, term], (0, len(work) - rank))
            recipe = linalg.solve_triangular(kept_factor, explained, check_finite=False)[:rank]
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
