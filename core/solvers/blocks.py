"""An additive model's unknowns: the weights of fixed functions, in blocks that share variances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from core.base import Floats, Ints
from core.design.tabulated import Singles, Tabulated


@dataclass(frozen=True)
class Block:
    """One term's. Each weight is a priori normal, with a variance that is a mix of `spectra`."""

    shapes: tuple[str, ...]
    spectra: Floats
    """(shapes, functions)"""
    variances: Floats
    """Of each shape."""
    weights: Floats
    """(functions, outputs)"""
    left: Floats | None = None
    """A table is left · weights · rightᵀ. Without one, the weights are the coefficients."""
    right: Floats = field(default_factory=lambda: np.ones((1, 1)))

    @property
    def prior(self) -> Floats:
        return self.variances @ self.spectra

    @property
    def cells(self) -> int:
        return len(self.weights) if self.left is None else len(self.left) * len(self.right)

    @property
    def coefficients(self) -> Floats:
        if self.left is None:
            return self.weights
        return _product(self.left, self.right, self.weights)


@dataclass(frozen=True)
class Basis:
    """Between the blocks' weights and a `Tabulated` design's coefficients. Tables come last."""

    blocks: Sequence[Block]

    @cached_property
    def spans(self) -> list[slice]:
        return _spans([len(block.weights) for block in self.blocks])

    @cached_property
    def cell_spans(self) -> list[slice]:
        return _spans([block.cells for block in self.blocks])

    @cached_property
    def weights(self) -> Floats:
        return np.concatenate([block.weights for block in self.blocks])

    @cached_property
    def deviations(self) -> Floats:
        """Of each weight's prior, as a column."""
        priors: Floats = np.concatenate([block.prior for block in self.blocks])
        return np.sqrt(priors[:, None])

    def expand(self, weights: Floats) -> Floats:
        tables = (_product(left, right, weights[span]) for left, right, span, _ in self._tables)
        return np.concatenate([weights[: self._split], *tables])

    def contract(self, sums: Floats, squared: bool = False) -> Floats:
        """The transpose of `expand`, or of the same with each function squared."""
        tables = (
            _product(left.T, right.T, sums[cells])
            for left, right, _, cells in (self._squared_tables if squared else self._tables)
        )
        return np.concatenate([sums[: self._split], *tables])

    def plain_among(self, chosen: Ints) -> slice:
        """Where a rising choice of functions holds levels and words, which follow the intercept."""
        return slice(1, int(chosen.searchsorted(self._split)))

    def values(self, design: Tabulated, chosen: Ints) -> Singles:
        """(rows, chosen functions), for a rising choice of the intercept and tables' functions."""
        found = np.ones((design.rows, len(chosen)), np.float32)
        for table, (left, right, span, _) in enumerate(self._tables):
            own = slice(*chosen.searchsorted([span.start, span.stop]))
            if own.start < own.stop:
                i, j = np.divmod(chosen[own] - span.start, right.shape[1])
                design.products(table, left[:, i], right[:, j], found[:, own])
        return found

    def each(self, by_function: Floats) -> Iterator[tuple[Block, Floats]]:
        return zip(self.blocks, (by_function[span] for span in self.spans), strict=True)

    @cached_property
    def _tables(self) -> list[tuple[Floats, Floats, slice, slice]]:
        every = zip(self.blocks, self.spans, self.cell_spans, strict=True)
        return [(b.left, b.right, span, cells) for b, span, cells in every if b.left is not None]

    @property
    def _squared_tables(self) -> Iterator[tuple[Floats, Floats, slice, slice]]:
        return ((left**2, right**2, span, cells) for left, right, span, cells in self._tables)

    @cached_property
    def _split(self) -> int:
        return sum(block.cells for block in self.blocks if block.left is None)


def _spans(sizes: list[int]) -> list[slice]:
    ends = np.cumsum(sizes).tolist()
    return [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]


def _product(left: Floats, right: Floats, flat: Floats) -> Floats:
    """Kronecker's product of the two, times each column."""
    outputs = flat.shape[1]
    by_left: Floats = np.dot(left, flat.reshape(left.shape[1], -1))
    if right.size == 1:
        return np.asarray(by_left * right.item())
    if outputs == 1:
        return np.asarray(np.dot(by_left, right.T).reshape(-1, 1))
    return (right @ by_left.reshape(len(left), -1, outputs)).reshape(-1, outputs)
