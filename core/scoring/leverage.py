"""A row's leverage: the squared length of its regressors times the root of their covariance."""

from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np

from core.base import Floats, Ints
from core.scoring.formula import Formula
from core.terms.effects import Bag, Effect, Lookup
from core.terms.parts import Cells, Values
from core.terms.plan import Plan

_BLOCK_FLOATS = 80_000  # So that a block's sums stay in the processor's cache.


class Leverage:
    """The product is a formula's score, with an output for each column of the root."""

    def __init__(self, plan: Plan, root: Floats) -> None:
        self._plan, self._root = plan, root

    def row(self, values: Values) -> float:
        product = self._formula.row(values)
        return float(np.dot(product, product))

    def column(self, cells: Cells) -> Floats:
        return self._split.column(cells)

    @property
    def floats_a_row(self) -> int:
        return self._split.width

    @cached_property
    def _formula(self) -> Formula:
        return Formula.linear(self._plan, self._root, np.zeros(self._plan.width))

    @cached_property
    def _split(self) -> "_Split":
        return _Split(self._plan, self._root)


class _Split:
    """For many rows, whose cost must not grow with the number of levels.

    The product is split at right angles. The inner part lies in the span of the terms that are no
    plain lookup, and is short. The outer part depends on a row's levels alone, so its length is
    read from tables. Numbers stay out of those, where squaring would cancel their digits.
    """

    def __init__(self, plan: Plan, root: Floats) -> None:
        tabled, others, is_spanned = [], [], np.ones(len(root), dtype=bool)
        for term, span in plan.spans():
            if _is_plain_lookup(term.effect(root[1:][span, :1])):
                tabled.append((term, span))
                is_spanned[1:][span] = False
            elif not term.is_dense:
                others.append((term, span))
        self.width = int(is_spanned.sum())
        basis = np.linalg.qr(root[is_spanned].T).Q
        basis = np.pad(basis, [(0, 0), (0, self.width - basis.shape[1])])  # If terms were dropped.
        inner, dense = root @ basis, 1 + plan.dense_width
        self._dense_terms = [term for term in plan.terms if term.is_dense]
        self._triangle = inner[:dense, :dense].copy()
        self._others = [term.effect(inner[1:][span]) for term, span in others]
        self._lookups = [cast(Lookup, term.effect(inner[1:][span])) for term, span in tabled]
        outer = root[1:] - inner[1:] @ basis.T
        tables = [cast(Lookup, term.effect(outer[span])).table for term, span in tabled]
        self._squares = [np.vecdot(table, table) for table in tables]
        self._products = [2 * (one @ other.T) for one, other in combinations(tables, 2)]

    def column(self, cells: Cells) -> Floats:
        slots = [one.slots.of_column(cells.parts[one.part]).astype(int) for one in self._lookups]
        leverage = self._inner_squared(cells, slots)
        for squares, own in zip(self._squares, slots, strict=True):
            leverage += squares.take(own)
        for products, (one, other) in zip(self._products, combinations(slots, 2), strict=True):
            leverage += products.take(one * products.shape[1] + other)
        return leverage

    def _inner_squared(self, cells: Cells, slots: list[Ints]) -> Floats:
        from scipy.linalg.blas import dtrmm  # Loaded late, to keep the serving process small.

        columns = (column for term in self._dense_terms for column in term.encode(cells))
        dense, squared = np.array([np.ones(cells.rows), *columns]), np.empty(cells.rows)
        others = np.broadcast_to(0.0, (cells.rows, self.width))
        for effect in self._others:
            others = others + _wide_column(effect, cells)
        for start in range(0, cells.rows, step := 1 + _BLOCK_FLOATS // self.width):
            inner = others[rows := slice(start, start + step)].copy()
            inner[:, : len(dense)] += dtrmm(1.0, self._triangle.T, dense[:, rows]).T
            for lookup, own in zip(self._lookups, slots, strict=True):
                inner += lookup.table.take(own[rows], axis=0)
            squared[rows] = np.vecdot(inner, inner)
        return squared


def _is_plain_lookup(effect: Effect) -> bool:
    return isinstance(effect, Lookup) and not effect.margins


def _wide_column(effect: Effect, cells: Cells) -> Floats:
    """A bag adds up one output at a time, which spares scipy but is slow for hundreds."""
    if not isinstance(effect, Bag):
        return effect.column(cells)
    from scipy.sparse import csr_array

    slots, rows = cells.parts[effect.part].known(effect.slots)
    counts = csr_array((np.ones(len(rows)), (rows, slots)), (cells.rows, len(effect.table)))
    return np.asarray(counts @ effect.table)
