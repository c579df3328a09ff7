"""A fair sample of a column's distinct cells, in bounded memory."""

from collections import Counter

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

_SIZE = 2_000
_LONGEST = 1_000


def sorted_distinct(*hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """As `np.union1d`, in a twentieth of the time."""
    pooled = np.sort(np.concatenate(hashes))
    return np.delete(pooled, np.flatnonzero(pooled[1:] == pooled[:-1]))


class DistinctSample:
    """Keeps the cells with the lowest hashes, so a repeat is caught however far apart it is.

    Up to 2,000 distinct cells it holds them all.
    """

    def __init__(self) -> None:
        self.rows = 0
        self._counts: Counter[int] = Counter()
        self._texts: dict[int, str] = {}
        self._ceiling = 2**64 - 1

    def add(self, texts: pa.Array, counts: pa.Array) -> None:
        """`texts` are distinct."""
        hashes, weights = pl.Series(texts).hash().to_numpy(), counts.to_numpy()
        self.rows += int(weights.sum())
        if len(self._counts) + len(hashes) > _SIZE:
            known = np.fromiter(self._counts, np.uint64)
            pooled = sorted_distinct(known, hashes[hashes <= self._ceiling])
            if len(pooled) > _SIZE:
                self._ceiling = int(pooled[_SIZE - 1])
            for key in known[known > self._ceiling].tolist():
                del self._counts[key], self._texts[key]
        kept = np.flatnonzero(hashes <= self._ceiling)
        for key, text, weight in zip(
            hashes[kept].tolist(), texts.take(kept).to_pylist(), weights[kept].tolist(), strict=True
        ):
            self._counts[key] += weight
            self._texts[key] = text[:_LONGEST]

    @property
    def texts(self) -> list[str]:
        return [self._texts[key] for key in sorted(self._texts)]

    @property
    def counts(self) -> dict[str, int]:
        return {self._texts[key]: count for key, count in self._counts.items()}

    @property
    def distinct(self) -> float:
        return len(self._counts) * 2**64 / (self._ceiling + 1)

    @property
    def is_unique(self) -> bool:
        """But for the odd row that was entered twice."""
        once_each = len(self._counts) >= 0.98 * self._counts.total()
        return once_each and self.distinct >= 0.9 * self.rows
