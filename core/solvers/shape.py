"""The size of a problem, which decides how it is solved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.base import Ints

# The most unknowns for which a full Hessian pays: for a sparse design, and for a tall dense one.
_NARROW_SPARSE, _NARROW_DENSE = 500, 3_000
_ROWS_PER_TERM_OF_A_ROOT = 30


@dataclass(frozen=True)
class Shape:
    rows: int
    terms: int
    dense_terms: int
    outputs: int
    penalised: bool
    has_small_gram: bool = False
    """Whether XᵀX has fewer non-zeros than X, and few enough to hold for every fold."""

    @cached_property
    def is_wide(self) -> bool:
        """An unpenalised fit never is: its standard errors need the whole Hessian anyway."""
        unknowns = self.terms * self.outputs
        tall_and_dense = 2 * self.dense_terms > self.terms and self.rows > 2 * unknowns
        return self.penalised and unknowns > (_NARROW_DENSE if tall_and_dense else _NARROW_SPARSE)

    def has_dense_hessian(self, terms: Ints) -> bool:
        """For a working set of terms, given by their places in θ."""
        mostly_dense = 2 * np.count_nonzero(terms <= self.dense_terms) > len(terms)
        return bool(not self.is_wide or mostly_dense or len(terms) * self.outputs <= _NARROW_SPARSE)

    def has_small_root(self, terms: Ints) -> bool:
        """Whether the rows of a working set are less to hold and to sweep than its Hessian."""
        is_short = self.rows <= _ROWS_PER_TERM_OF_A_ROOT * len(terms)
        return self.outputs == 1 and is_short and not self.has_small_gram
