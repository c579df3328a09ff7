"""The design's triangular factor from its rows, without writing its levels out as full columns.

Householder's QR of every column would cost rows × terms². So the sparse terms that are well apart
are factored from their Gram matrix, and QR sees only what those leave of the other terms: block
Gram–Schmidt, taken twice (Barlow and Smoktunowicz, 2013).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.execution.passes import Chunks
from core.solvers.objective import Scaling

_APART = 1e-4  # The share of a term's variance that the others must leave.
_FEWEST_SPARED = 50  # Terms, below which QR of them all is cheap.
_BLOCK_ROWS = 4_096


def factor_rows(
    chunks: Chunks[Chunk],
    scaling: Scaling,
    terms: Ints,
    gram: Floats,
    dense_terms: int,
    weight: float,
) -> Floats:
    """R, for which RᵀR is `gram`: the mean products of these terms, as `scaling` sees them."""
    spared, triangle = _well_apart(gram, np.flatnonzero(terms >= dense_terms))
    rest = np.setdiff1d(np.arange(len(terms)), spared)
    recipes = linalg.cho_solve((triangle, False), gram[np.ix_(spared, rest)])
    residuals = _Residuals(scaling, terms[spared], terms[rest], recipes)
    if not len(spared):
        return residuals.factor(chunks, weight)
    recipes = recipes + linalg.cho_solve((triangle, False), chunks.reduce(residuals.pulls) / weight)
    stacked = np.zeros(gram.shape)
    stacked[: len(spared), spared], stacked[: len(spared), rest] = triangle, triangle @ recipes
    if len(rest):
        stacked[len(spared) :, rest] = replace(residuals, recipes=recipes).factor(chunks, weight)
    return np.asarray(linalg.qr(stacked, mode="r", overwrite_a=True, check_finite=False)[0])


def _well_apart(gram: Floats, among: Ints) -> tuple[Ints, Floats]:
    """As many of these terms as a pivoted Cholesky factor takes without loss, and that factor."""
    if len(among) < _FEWEST_SPARED:
        return among[:0], np.empty((0, 0))
    triangle, order, rank, _ = linalg.lapack.dpstrf(gram[np.ix_(among, among)], tol=_APART)
    return among[order[:rank] - 1], np.triu(triangle[:rank, :rank])


@dataclass(frozen=True)
class _Residuals:
    """Some scaled terms, each less its recipe of the spared ones."""

    scaling: Scaling
    spared: Ints
    terms: Ints
    recipes: Floats

    def pulls(self, chunk: Chunk) -> Floats:
        """The sums of their products with the spared terms, which only rounding keeps from 0."""
        sums = sum(
            block.design.transposed_times(values * block.weight[:, None])
            for block, values in self._blocks(chunk)
        )
        total = np.zeros((1 + len(self.scaling.factor), len(self.terms))) + sums
        return self.scaling.gradient(total)[1 + self.spared]

    def factor(self, chunks: Chunks[Chunk], weight: float) -> Floats:
        """The column of ones goes first, and takes up whatever rounding left of the means."""
        ones = int(self.scaling.intercept)

        def of_chunk(chunk: Chunk) -> Floats:
            triangle = np.zeros((ones + len(self.terms),) * 2, order="F")
            for block, values in self._blocks(chunk):
                rows = np.pad(values, [(0, 0), (ones, 0)], constant_values=1.0)
                triangle = _absorb(triangle, rows * np.sqrt(block.weight)[:, None])
            return triangle

        return chunks.reduce(of_chunk, _absorb)[ones:, ones:] / math.sqrt(weight)

    def _blocks(self, chunk: Chunk) -> Iterator[tuple[Chunk, Floats]]:
        centre, factor = self.scaling.centre[self.terms], self.scaling.factor[self.terms]
        theta = np.zeros((1 + len(self.scaling.factor), len(self.terms)))
        theta[1 + self.spared] = self.recipes
        explained, places = self.scaling.coefficients(theta), np.append(0, 1 + self.terms)
        for start in range(0, len(chunk.y), _BLOCK_ROWS):
            block = chunk.take(slice(start, start + _BLOCK_ROWS))
            values = (block.design.select(places).to_array() - centre) * factor
            yield block, values - block.design.times(explained) if len(self.spared) else values


def _absorb(triangle: Floats, rows: Floats) -> Floats:
    """The triangular factor of a triangle stacked on more rows."""
    stacked: Floats = linalg.lapack.dtpqrt(0, min(32, len(triangle)), triangle, rows)[0]
    return stacked
