"""One pass over a table: the figures that come from all rows, and a sample for the rest."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.base import Floats
from core.profile.variables import Quantities
from core.tables.columns import TEXT_TYPES
from core.tables.table import Table
from core.tables.values import level_key

_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 4_000_000


class NumberSpread:
    """The range and the central moments, merged part by part."""

    def __init__(self) -> None:
        self.low, self.high = np.inf, -np.inf
        self._parts: list[tuple[int, float, float, Floats]] = []

    def add(self, values: Floats) -> None:
        if not len(values):
            return
        low, high = values.min(), values.max()
        self.low, self.high = min(self.low, low), max(self.high, high)
        # Scaling by a power of two is exact, and keeps fourth powers in range.
        scale = np.ldexp(1.0, np.frexp(max(-low, high))[1] - 1)
        mean = (values / scale).mean() if low < high else low / scale
        deviations = values / scale - mean
        squares = deviations * deviations
        sums = np.array([squares.sum(), (squares * deviations).sum(), (squares * squares).sum()])
        self._parts.append((len(values), scale, mean, sums))

    def moments(self) -> tuple[float, float, float, float]:
        """The mean, sample standard deviation, skewness and excess kurtosis; NaN if undefined."""
        rows, scales, means, sums = map(np.array, zip(*self._parts, strict=True))
        scale, total = scales.max(), rows.sum()
        means = means * (scales / scale)
        second, third, fourth = (sums * (scales / scale)[:, None] ** [2, 3, 4]).T
        mean = means[0] + rows @ (means - means[0]) / total
        shift = means - mean
        fourth = (fourth + 4 * shift * third + 6 * shift**2 * second + rows * shift**4).sum()
        third = (third + 3 * shift * second + rows * shift**3).sum()
        second = (second + rows * shift**2).sum()
        with np.errstate(all="ignore"):
            std = np.sqrt(second / (total - 1)) * scale
            return (
                mean * scale,
                std,
                third * total**0.5 / second**1.5,
                fourth * total / second**2 - 3,
            )


class DistinctCount:
    """Exact up to `size` values. Past that, an estimate from the lowest hashes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._lowest: NDArray[np.uint64] = np.empty(0, np.uint64)

    def add(self, hashes: NDArray[np.uint64]) -> None:
        if not self.is_exact:
            hashes = hashes[hashes < self._lowest[-1]]
        pooled = np.sort(np.concatenate([self._lowest, hashes]))  # Far quicker than np.union1d.
        self._lowest = np.delete(pooled, np.flatnonzero(pooled[1:] == pooled[:-1]))[
            : self._size + 1
        ]

    @property
    def is_exact(self) -> bool:
        return len(self._lowest) <= self._size

    @property
    def value(self) -> int:
        if self.is_exact:
            return len(self._lowest)
        return round(self._size * 2**64 / int(self._lowest[-1]))


@dataclass(frozen=True)
class Scan:
    sample: list[pl.Series]
    spreads: list[NumberSpread]
    distinct: list[DistinctCount]
    duplicate_rows: int


def scan(table: Table) -> Scan:
    size = max(1000, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(table.columns)))
    chosen = np.sort(np.random.default_rng(0).choice(table.rows, min(size, table.rows), False))
    spreads = [NumberSpread() for _ in table.columns]
    distinct = [DistinctCount(size) for _ in table.columns]
    samples, row_hashes = [], np.empty(table.rows, np.uint64)
    for rows, frame in zip(table.parts, table.frames(), strict=True):
        frame.columns = [str(at) for at in range(frame.width)]  # Names could act as patterns.
        row_hashes[rows.start : rows.stop] = frame.hash_rows().to_numpy()
        samples.append(frame[chosen[(rows.start <= chosen) & (chosen < rows.stop)] - rows.start])
        for at, (column, series) in enumerate(zip(table.columns, frame, strict=True)):
            cells = series.drop_nulls() if series.has_nulls() else series
            if column.type == "category":
                cells = pl.Series([level_key(level) for level in cells.unique()], dtype=pl.String)
            elif column.type not in TEXT_TYPES:
                spreads[at].add(Quantities.of(cells).values)
            distinct[at].add(cells.hash().to_numpy())
    row_hashes.sort()
    duplicates = int(np.count_nonzero(row_hashes[1:] == row_hashes[:-1]))
    return Scan(pl.concat(samples).get_columns(), spreads, distinct, duplicates)
