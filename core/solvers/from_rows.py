"""Any family's loss and its derivatives, by passes over the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.execution.passes import Chunks, add_each
from core.families.family import Family
from core.solvers.curvature import hessian_product
from core.solvers.objective import Scaling


@dataclass(frozen=True)
class FromRows:
    """Each question is one pass. Passes capture no `self`, so that they travel light."""

    chunks: Chunks[Chunk]
    scaling: Scaling
    family: Family
    weight: float
    expected: bool = False
    """Whether `hessian` is Fisher's information, rather than what these targets give."""

    def on(self, folds: Sequence[int]) -> "FromRows":
        """Chunks that hold one fold each are only chosen among. Others are copied."""
        sizes = self.chunks.map(lambda chunk: (len(chunk.rows_in(folds)), len(chunk.y)))
        inside, rows = np.transpose([*sizes])
        chunks = self.chunks.in_order(np.flatnonzero(inside).tolist())
        if ((inside > 0) & (inside < rows)).any():
            chunks = chunks.map(lambda chunk: chunk.take(chunk.rows_in(folds))).keep()
        return replace(self, chunks=chunks, weight=chunks.reduce(lambda chunk: chunk.weight.sum()))

    def value(self, theta: Floats) -> float:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def total(chunk: Chunk) -> float:
            return float(chunk.weight @ family.measure(chunk.scores(coefficients), chunk.y)[0])

        return self.chunks.reduce(total) / self.weight

    @np.errstate(all="ignore")  # A step that overflows is taken back.
    def measure(self, theta: Floats) -> tuple[float, Floats]:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def sums(chunk: Chunk) -> tuple[float, Floats]:
            with np.errstate(all="ignore"):  # In the pass's own thread.
                losses, gradients = family.measure(chunk.scores(coefficients), chunk.y)
                gradient = chunk.design.transposed_times(gradients * chunk.weight[:, None])
                return float(chunk.weight @ losses), gradient

        total, gradient = self.chunks.reduce(sums, add_each)
        return total / self.weight, self.scaling.gradient(gradient) / self.weight

    def hessian_times(self, theta: Floats) -> Callable[[Floats], Floats]:
        scaling = self.scaling
        times = hessian_product(self.chunks, self.family, scaling.coefficients(theta))
        return lambda move: scaling.gradient(times(scaling.coefficients(move)) / self.weight)

    def hessian_diagonal(self, theta: Floats) -> Floats:
        coefficients, family = self.scaling.coefficients(theta), self.family

        def sums(chunk: Chunk) -> tuple[Floats, Floats]:
            design = chunk.design
            curved = family.curvature(chunk.scores(coefficients), chunk.y) * chunk.weight[:, None]
            return design.transposed_times(curved), design.squared().transposed_times(curved)

        return self.scaling.diagonal(*self.chunks.reduce(sums, add_each)) / self.weight

    def hessian_root(self, theta: Floats, terms: Ints) -> Any:
        """The sparse Z for which ZᵀZ is the Hessian of these terms, for one output."""
        coefficients, family = self.scaling.coefficients(theta), self.family

        def weighted(chunk: Chunk) -> Any:
            curvature = family.curvature(chunk.scores(coefficients), chunk.y)[:, 0]
            roots = sparse.diags_array(np.sqrt(curvature * chunk.weight))
            return roots @ chunk.design.select(terms).to_csr()

        rows = sparse.vstack([*self.chunks.map(weighted)], format="csr")
        return rows @ (self.scaling.among(terms).matrix / np.sqrt(self.weight))

    def hessian(self, theta: Floats, terms: Ints, stride: int = 1, dense: bool = True) -> Any:
        coefficients, family = self.scaling.coefficients(theta), self.family
        expected = self.expected

        def sums(chunk: Chunk) -> tuple[Any, float]:
            if stride > 1:  # Short runs of rows are far quicker to gather than single ones.
                chunk = chunk.take(np.flatnonzero(np.arange(len(chunk.y)) // 32 % stride == 0))
            scores, design = chunk.scores(coefficients), chunk.design.select(terms)
            curvatures = family.curvature(scores, None if expected else chunk.y).T * chunk.weight
            grams = [design.gram(one, dense) for one in curvatures]
            if len(grams) == 1:
                return grams[0], chunk.weight.sum()
            shares = family.second_derivatives(scores, chunk.y) * np.sqrt(chunk.weight)[:, None]
            return _with_blocks(-design.gram_of_multiples(shares, dense), grams), chunk.weight.sum()

        gram, weight = self.chunks.reduce(sums, add_each)
        if not weight:
            return self.hessian(theta, terms, 1, dense)
        return self.scaling.hessian(gram, terms) / weight


def _with_blocks(matrix: Any, blocks: list[Any]) -> Any:
    """With these on its diagonal. Adding p to −p² there would cancel the digits of a sure class."""
    size = blocks[0].shape[0]
    if sparse.issparse(matrix):
        matrix = matrix.tocoo()
        matrix.data[matrix.row // size == matrix.col // size] = 0
        return matrix + sparse.block_diag(blocks)
    for start, block in zip(range(0, len(matrix), size), blocks, strict=True):
        matrix[start : start + size, start : start + size] = block
    return matrix
