"""One chunk of the design matrix X: a column of ones, the dense terms, then the sparse ones.

A product with a small result is written `np.dot`, because `@` would keep the interpreter's lock.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from scipy import sparse

from core.base import Floats, Ints
from core.terms.parts import Cells
from core.terms.plan import Plan
from core.terms.term import Entries

# Above this share of non-zeros, a dense product beats a sparse one.
_CROWDED = 0.1
_BLOCK_CELLS, _FEW_OUTPUTS = 2_000_000, 64


@dataclass(frozen=True)
class Design:
    dense: Floats
    sparse: Any

    @classmethod
    def of(cls, plan: Plan, cells: Cells) -> Self:
        dense = np.empty((cells.rows, plan.dense_width), order="F")
        every_row = np.arange(cells.rows, dtype=np.int32)
        triples: list[tuple[Floats, Ints, Ints]] = [(np.empty(0), every_row[:0], every_row[:0])]
        for term, span in plan.spans():
            match term.encode(cells):
                case Entries(slots, rows, given):
                    fitted = slots < term.width
                    amounts = np.ones(len(slots)) if given is None else given
                    rows = every_row if rows is None else rows
                    places = slots + (span.start - dense.shape[1])
                    triples.append((amounts[fitted], rows[fitted], places[fitted]))
                case columns:
                    for place, column in enumerate(columns, span.start):
                        dense[:, place] = column
        amounts, rows, terms = map(np.concatenate, zip(*triples, strict=True))
        shape = (cells.rows, plan.width - dense.shape[1])
        return cls(dense, sparse.csr_array((amounts, (rows.astype(np.int32), terms)), shape=shape))

    @property
    def rows(self) -> int:
        return len(self.dense)

    @property
    def nbytes(self) -> int:
        return int(self.dense.nbytes + 12 * self.sparse.nnz)

    @property
    def split(self) -> int:
        """Where the sparse terms start."""
        return 1 + int(self.dense.shape[1])

    @cached_property
    def _transposed(self) -> Any:
        return self.sparse.T

    def times(self, coefficients: Floats) -> Floats:
        """Xβ, for β of shape (1 + terms, outputs)."""
        dense, slopes = self.dense, coefficients[1 : self.split]
        if np.count_nonzero(slopes) < _CROWDED * len(slopes):
            used = slopes.any(axis=1)  # A lasso may use few, and a solver starts with none.
            dense, slopes = dense[:, used], slopes[used]
        # Sums over a few outputs are far quicker when each output's scores lie together.
        scores: Floats = (
            (slopes.T @ dense.T).T if slopes.shape[1] <= _FEW_OUTPUTS else dense @ slopes
        )
        scores += coefficients[0]
        if self.sparse.nnz:
            scores += self.sparse @ coefficients[self.split :]
        return scores

    def transposed_times(self, values: Floats) -> Floats:
        """Xᵀv, for v of shape (rows, outputs)."""
        parts = [values.sum(axis=0, keepdims=True), np.dot(self.dense.T, values)]
        if self.sparse.shape[1]:
            parts.append(self._transposed @ values)
        return np.concatenate(parts)

    def squared(self) -> "Design":
        return Design(self.dense**2, self.sparse.power(2))

    def gram(self, weights: Floats, dense: bool = True) -> Any:
        """XᵀWX, for weights of at least 0."""
        is_crowded = dense and self.sparse.nnz > _CROWDED * self.rows * self.sparse.shape[1]
        left = self.to_array() if is_crowded else self.dense
        edge, split = self.transposed_times(weights[:, None]), 1 + left.shape[1]
        root = None if (weights == 1).all() else np.sqrt(weights)
        left = left if root is None else left * root[:, None]
        top, middle, bottom = edge[:1], edge[1:split], edge[split:]
        if dense and not len(bottom):
            return np.block([[top, middle.T], [middle, np.dot(left.T, left)]])
        right = self.sparse if root is None else sparse.diags_array(root) @ self.sparse
        cross, corner = right.T @ left, right.T @ right
        blocks = [
            [top, middle.T, bottom.T],
            [middle, np.dot(left.T, left), cross.T],
            [bottom, cross, corner.toarray() if dense else corner],
        ]
        if dense:
            return np.block(blocks)
        return sparse.block_array([[*map(sparse.coo_array, row)] for row in blocks], format="csr")

    def gram_of_multiples(self, factors: Floats, dense: bool = True) -> Any:
        """ZᵀZ, where Z holds side by side each column of `factors` times X."""
        count, split, others = factors.shape[1], self.split, self.sparse.shape[1]
        step = max(
            256, _BLOCK_CELLS // (count * split + count * self.sparse.nnz // max(self.rows, 1))
        )
        blocks = (slice(start, start + step) for start in range(0, max(self.rows, 1), step))
        parts = (self.take(rows)._multiples(factors[rows]) for rows in blocks)
        gram = reduce(operator.add, (one.gram(np.ones(one.rows), dense) for one in parts))
        own = np.arange(count * split).reshape(count, split)
        order = (
            1
            + np.hstack([own, own.size + np.arange(count * others).reshape(count, others)]).ravel()
        )
        return gram[order][:, order]

    def _multiples(self, factors: Floats) -> "Design":
        """Each column of `factors` times the ones and the dense terms, then times the others."""
        columns = np.vstack([np.ones(self.rows), self.dense.T])
        dense = np.vstack([one * columns for one in factors.T]).T
        if not self.sparse.shape[1]:
            return Design(dense, self.sparse)
        return Design(
            dense,
            sparse.hstack([sparse.diags_array(one) @ self.sparse for one in factors.T], "csr"),
        )

    def to_csr(self) -> Any:
        """With the column of ones."""
        dense = np.pad(self.dense, [(0, 0), (1, 0)], constant_values=1.0)
        return sparse.hstack([sparse.csr_array(dense), self.sparse], format="csr")

    def to_array(self) -> Floats:
        """The terms, without the column of ones."""
        return np.hstack([self.dense, self.sparse.toarray()])

    def take(self, rows: Ints | slice) -> "Design":
        if isinstance(rows, slice) or self.dense.flags.c_contiguous:
            dense = self.dense[rows]
        else:
            dense = self.dense.T.take(rows, axis=1).T
        others = self.sparse[rows] if self.sparse.shape[1] else sparse.csr_array((len(dense), 0))
        return Design(dense, others)

    def select(self, terms: Ints) -> "Design":
        """Only these terms: rising places in β, starting with the intercept's 0."""
        if len(terms) == self.split + self.sparse.shape[1]:
            return self
        dense, others = np.split(terms[1:], [np.searchsorted(terms[1:], self.split)])
        return Design(self.dense[:, dense - 1], self.sparse[:, others - self.split])

    def shifted(self, centre: Floats) -> "Design":
        return Design(self.dense - centre, self.sparse)


@dataclass(frozen=True)
class Chunk:
    """Training rows. `y` is the target or the class, and `offset` a given part of each score."""

    design: Design
    y: Floats
    weight: Floats
    fold: Ints
    offset: Floats | None = None

    @classmethod
    def joined(cls, chunks: Sequence[Self]) -> Self:
        dense = np.hstack([chunk.design.dense.T for chunk in chunks]).T
        others = sparse.vstack([chunk.design.sparse for chunk in chunks], format="csr")
        by_row = zip(*((one.y, one.weight, one.fold, one.offset) for one in chunks), strict=True)
        joined: list[Any] = [None if own[0] is None else np.concatenate(own) for own in by_row]
        return cls(Design(dense, others), *joined)

    @property
    def nbytes(self) -> int:
        return self.design.nbytes + 25 * len(self.y)

    def take(self, rows: Ints | slice) -> "Chunk":
        offset = None if self.offset is None else self.offset[rows]
        return Chunk(
            self.design.take(rows), self.y[rows], self.weight[rows], self.fold[rows], offset
        )

    def scores(self, coefficients: Floats) -> Floats:
        scores = self.design.times(coefficients)
        if self.offset is not None:
            scores += self.offset[:, None]
        return scores

    def select(self, terms: Ints) -> "Chunk":
        return replace(self, design=self.design.select(terms))

    def by_fold(self) -> dict[int, "Chunk"]:
        return {k: self.take(np.flatnonzero(self.fold == k)) for k in np.unique(self.fold).tolist()}

    def rows_in(self, folds: Sequence[int]) -> Ints:
        return np.flatnonzero(np.isin(self.fold, np.array(folds, self.fold.dtype), kind="sort"))
