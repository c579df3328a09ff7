"""A fair sample of a column's distinct cells, in bounded memory."""

from collections import Counter
from itertools import compress

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from core.base import Bools

_SIZE = 2_000
_LONGEST = 1_000
_HIGHEST = 2**64 - 1


class DistinctSample:
    """Keeps the cells with the lowest hashes, so a repeat is caught however far apart it is.

    Up to 2,000 distinct cells it holds them all.
    """

    def __init__(self) -> None:
        self.rows = 0
        self.counts: Counter[str] = Counter()
        self._ceiling = _HIGHEST

    def add(self, texts: pa.Array, counts: pa.Array) -> None:
        """`texts` are distinct."""
        self.rows += pc.sum(counts, min_count=0).as_py()
        texts = pc.utf8_slice_codeunits(texts, 0, _LONGEST)
        if len(texts) > _SIZE or self._ceiling < _HIGHEST:
            kept = self._lowest(pl.Series(texts))
            texts, counts = texts.filter(kept), counts.filter(kept)
        for text, count in zip(texts.to_pylist(), counts.to_pylist(), strict=True):
            self.counts[text] += count
        if len(self.counts) > _SIZE:
            kept = self._lowest(pl.Series(self.texts))
            self.counts = Counter(dict(compress(self.counts.items(), kept)))

    def _lowest(self, texts: pl.Series) -> Bools:
        hashes = texts.hash().to_numpy()
        if len(hashes) > _SIZE:
            self._ceiling = min(self._ceiling, int(np.partition(hashes, _SIZE - 1)[_SIZE - 1]))
        return np.asarray(hashes <= self._ceiling)

    @property
    def texts(self) -> list[str]:
        return list(self.counts)

    @property
    def distinct(self) -> float:
        return len(self.counts) * (_HIGHEST / self._ceiling)

    @property
    def is_unique(self) -> bool:
        """But for the odd row that was entered twice."""
        once_each = len(self.counts) >= 0.98 * self.counts.total()
        return once_each and self.distinct >= 0.9 * self.rows
