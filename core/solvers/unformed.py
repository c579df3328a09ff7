"""A Hessian held as its root. For words, the root has a tenth of the non-zeros."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from core.base import Floats, Ints


@dataclass(frozen=True)
class Unformed:
    """ZᵀZ + diag(ridge). `terms` is Zᵀ, in CSR form."""

    terms: Any
    ridge: Floats

    def __matmul__(self, step: Floats) -> Floats:
        return np.asarray(self.terms @ (self._rows @ step) + self.ridge * step)

    def diagonal(self) -> Floats:
        return np.asarray(self.terms.power(2).sum(axis=1) + self.ridge)

    def among(self, chosen: Ints) -> Self:
        return type(self)(self.terms[chosen], self.ridge[chosen])

    @cached_property
    def _rows(self) -> Any:
        return self.terms.T
