"""A column held in memory as arrays, for statistics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from core.base import Bools, Floats, Ints
from core.tables.values import as_text, level_key


@dataclass(frozen=True)
class Quantities:
    """Numbers, or dates, times and durations as counts of their smallest unit. NaN is missing."""

    values: Floats

    @classmethod
    def of(cls, series: pl.Series) -> Self:
        return cls(series.alias("").to_physical().cast(pl.Float64).to_numpy())

    @cached_property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    @cached_property
    def tally(self) -> tuple[Floats, Ints]:
        """The distinct values in order, and how many rows hold each."""
        return np.unique(self.values[self.known], return_counts=True)

    @cached_property
    def scaled(self) -> Floats:
        """Centred and within ±2, so that squares neither overflow nor cancel."""
        if not self.known.any():
            return self.values
        shrunk = np.ldexp(self.values, -np.frexp(np.nanmax(np.abs(self.values)))[1])
        return np.asarray(shrunk - np.nanmean(shrunk))

    def where(self, rows: Bools) -> "Quantities":
        return self if rows.all() else Quantities(self.values[rows])

    def binned(self, bins: int) -> Ints:
        """Each row's place among about equally full bins, or -1 for a missing value."""
        distinct, counts = self.tally
        if len(distinct) > bins:
            middles = (np.cumsum(counts) - counts / 2) / counts.sum()
            distinct = distinct[np.unique(np.floor(middles * bins), return_index=True)[1]]
        return np.where(self.known, np.searchsorted(distinct, self.values, side="right") - 1, -1)


@dataclass(frozen=True)
class Categories:
    """Each row's place in `labels`, which has the commonest first, or -1 for a missing value."""

    codes: Ints
    labels: list[str]

    @classmethod
    def of(cls, series: pl.Series) -> Self:
        cells = series.alias("cell")
        spellings = (
            cells.drop_nulls().value_counts().sort("count", "cell", descending=[True, False])
        )
        texts = [as_text(value) for value in spellings["cell"]]
        keys = [level_key(text) for text in texts]
        labels: dict[str, str] = {}
        totals: dict[str, int] = {}
        for key, text, count in zip(keys, texts, spellings["count"], strict=True):
            labels.setdefault(key, text)
            totals[key] = totals.get(key, 0) + count
        order = sorted(totals, key=totals.__getitem__, reverse=True)
        if not order:
            return cls(np.full(len(cells), -1), [])
        places = {key: place for place, key in enumerate(order)}
        codes = cells.replace_strict(
            spellings["cell"], [places[key] for key in keys], default=-1, return_dtype=pl.Int64
        )
        return cls(codes.to_numpy(), [labels[key] for key in order])

    @cached_property
    def known(self) -> Bools:
        return self.codes >= 0

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes[self.known], minlength=len(self.labels))

    def where(self, rows: Bools) -> "Categories":
        return self if rows.all() else Categories(self.codes[rows], self.labels)


Variable = Quantities | Categories


def variable(series: pl.Series) -> Variable:
    """A stored column: text and booleans are levels, and the rest are quantities."""
    return (
        Categories.of(series) if series.dtype in (pl.String, pl.Boolean) else Quantities.of(series)
    )
