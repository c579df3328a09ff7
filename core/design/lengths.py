"""Each row's squared length in another basis, |xᵀ·root|², at the cost of its non-zeros."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.base import Floats
from core.design.matrix import Design

_BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Lengths:
    """The basis is turned so that the intercept and the dense terms reach only its first axes."""

    near: Floats
    """The root on those axes."""
    far: Floats
    """The products of the sparse terms on all other axes."""

    @classmethod
    def of(cls, root: Floats, dense_terms: int) -> Self:
        split = 1 + dense_terms
        if len(root) <= 2 * split:
            return cls(root, np.empty((0, 0)))
        axes = np.linalg.qr(root[:split].T)[0]
        near = root @ axes
        rest = root[split:] - near[split:] @ axes.T
        return cls(near, np.dot(rest, rest.T))

    def squared(self, design: Design) -> Floats:
        lengths, step = np.empty(design.rows), max(256, _BLOCK_CELLS // self.near.shape[1])
        for start in range(0, design.rows, step):
            coordinates = design.take(block := slice(start, start + step)).times(self.near)
            lengths[block] = np.einsum("ij,ij->i", coordinates, coordinates)
        return lengths + self._of_sparse_terms(design) if self.far.size else lengths

    def _of_sparse_terms(self, design: Design) -> Floats:
        """Over each pair of a row's entries: those 0 apart, then 1 apart, and so on."""
        entries, sums = design.sparse.tocoo(), np.zeros(design.rows)
        rows, terms, values = entries.row, entries.col, entries.data
        first, ends, apart = np.arange(len(rows)), design.sparse.indptr[rows + 1], 0
        while len(first := first[first + apart < ends[first]]):
            second = first + apart
            products = values[first] * values[second] * self.far[terms[first], terms[second]]
            sums += np.bincount(rows[first], products, design.rows) * (2 if apart else 1)
            apart += 1
        return np.maximum(sums, 0)
