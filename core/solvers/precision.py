"""An estimate of an additive model's Hessian: whole for the strongest functions, else diagonal.

It preconditions Newton's steps, and gives the degrees of freedom that variances are learned from.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from core.base import Floats, Ints
from core.design.matrix import Design
from core.design.tabulated import Rows, Singles, Tabulated
from core.families.family import Family
from core.solvers.blocks import Basis

_MOST_STRONG, _WEAKEST = 800, 0.1  # Functions, and the signal of each over its noise.
_ROWS_AT_ONCE = 1_024
_ROUNDING = 3e-6  # Of products summed in single precision, which is twice as fast.


@dataclass(frozen=True)
class Information:
    """Fisher's, for each output apart."""

    diagonal: Floats
    """(functions, outputs)"""
    strong: Ints
    grams: Floats
    """(outputs, strong, strong)"""

    @classmethod
    def of(cls, rows: Rows, family: Family, basis: Basis, dispersion: float) -> Self:
        curvature = family.curvature(rows.scores(basis.expand(basis.weights)))
        curvature = np.maximum(
            curvature * rows.weight[:, None] / free_share(family.outputs), 1e-300
        )
        diagonal = basis.contract(rows.design.transposed_times(curvature), squared=True)
        signal = (diagonal * basis.deviations**2).mean(axis=1) / dispersion
        signal[0] = np.inf
        most = min(int(_MOST_STRONG / np.cbrt(family.outputs)), int(np.sum(signal > _WEAKEST)))
        strong = np.sort(np.argsort(-signal, kind="stable")[:most])
        units = curvature.max(axis=0)
        grams = _StrongFunctions(rows.design, basis, strong).grams(curvature / units)
        return cls(diagonal, strong, grams * units[:, None, None])


class Precision:
    """I + D·information·D / dispersion, for weights measured in their prior's deviations D."""

    def __init__(self, information: Information, deviations: Floats, dispersion: float) -> None:
        self.strong, self._scales = information.strong, deviations / np.sqrt(dispersion)
        self._diagonal = 1 + information.diagonal * self._scales**2
        own = self._scales[self.strong]
        self._roots = [_inverse_root(gram * own * own.T) for gram in information.grams]

    @property
    def size(self) -> int:
        return len(self._scales)

    def solve(self, residual: Floats) -> Floats:
        """With one output, each column is solved for."""
        eased: Floats = residual / self._diagonal
        strong = self.strong
        if len(self._roots) == 1:
            eased[strong] = self._roots[0].T @ (self._roots[0] @ residual[strong])
            return eased
        for output, root in enumerate(self._roots):
            eased[strong, output] = root.T @ (root @ residual[strong, output])
        # Softmax ignores what all classes share, and the prior makes that 0.
        return np.asarray(eased - eased.mean(axis=1, keepdims=True))

    @cached_property
    def freedom(self) -> Floats:
        """Each function's effective degrees of freedom, over all outputs."""
        shares = 1 - 1 / self._diagonal
        for output, root in enumerate(self._roots):
            shares[self.strong, output] = np.maximum(1 - np.einsum("ij,ij->j", root, root), 0)
        return np.asarray(shares.sum(axis=1) * free_share(shares.shape[1]))

    def variances(self, design: Tabulated, basis: Basis) -> Floats:
        """Of each row's first score, as a share of the dispersion, from the strong functions."""
        root = self._roots[0] * self._scales[self.strong].T
        unit = float(abs(root).max()) or 1.0
        return _StrongFunctions(design, basis, self.strong).squared_lengths(root.T / unit) * unit**2


def free_share(outputs: int) -> float:
    """The scores of k classes add up to 0, which leaves k − 1 directions, each more curved."""
    return 1 - 1 / outputs or 1.0


def _inverse_root(gram: Floats) -> Floats:
    """R, for which RᵀR is the inverse of I + gram."""
    gram.flat[:: len(gram) + 1] = 1 + gram.diagonal() * (1 + _ROUNDING)
    factor, _ = lapack.dpotrf(gram.T, lower=True, overwrite_a=True)
    root: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return root


class _StrongFunctions:
    """Their values on some rows: sparse for levels and words, and else a few rows at a time."""

    def __init__(self, design: Tabulated, basis: Basis, strong: Ints) -> None:
        self._design, self._basis, self._strong = design, basis, strong
        self._plain = basis.plain_among(strong)
        self._others = np.delete(np.arange(len(strong)), self._plain)
        self._sparse = design.plain.sparse[:, strong[self._plain] - 1]

    def grams(self, weights: Floats) -> Floats:
        """One for each column of weights."""
        size, others, plain = len(self._strong), self._others, self._plain
        roots, by_row = np.sqrt(weights).astype(np.float32), self._sparse.astype(np.float32)
        sums = np.zeros((weights.shape[1], size, len(others)))
        for some, values in self._in_pieces():
            by_term = by_row[some].T
            for total, root in zip(sums, roots[some].T, strict=True):
                weighted = values * root[:, None]
                total[: len(others)] += np.dot(weighted.T, weighted)
                if by_term.nnz:
                    total[len(others) :] += by_term @ (weighted * root[:, None])
        grams, alone = (
            np.empty((len(sums), size, size)),
            Design(np.empty((len(roots), 0)), self._sparse),
        )
        for gram, total, weight in zip(grams, sums, weights.T, strict=True):
            within, between = np.split(total, [len(others)])
            gram[np.ix_(others, others)], gram[plain, plain] = within, alone.gram(weight)[1:, 1:]
            gram[plain, others], gram[others, plain] = between, between.T
        return grams

    def squared_lengths(self, root: Floats) -> Floats:
        """Of each row's values times `root`."""
        single = root.astype(np.float32)
        of_others, of_plain = single[self._others], np.ascontiguousarray(single[self._plain])
        by_row = self._sparse.astype(np.float32)
        pieces = (
            values @ of_others + by_row[some] @ of_plain for some, values in self._in_pieces()
        )
        return np.concatenate([np.vecdot(one, one) for one in pieces], dtype=float)

    def _in_pieces(self) -> Iterator[tuple[slice, Singles]]:
        for start in range(0, self._design.rows, _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            yield some, self._basis.values(self._design.take(some), self._strong[self._others])
