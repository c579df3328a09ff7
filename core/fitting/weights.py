"""Relative weights, and counts of how often a row occurred."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from core.base import Bools, Floats, Ints
from core.fitting.request import Roles

_MOST_UNFOLDED = 100_000
_FEWEST_PIECES = 5


@dataclass(frozen=True)
class Weighting:
    """Relative weights are scaled to a mean of 1, so all weights sum to the observations."""

    roles: Roles
    largest: float = 1.0
    mean: float = 1.0
    """As a share of the largest, which keeps sums of any weights in range."""
    design_effect: float = 1.0
    """Kish's: how many times the variance of a mean grows, if rows are equally noisy."""

    @classmethod
    def of(cls, roles: Roles, series: dict[str, pl.Series]) -> Self:
        if roles.weights is None:
            return cls(roles)
        weight, counts = series[roles.weights.name].to_numpy(), cls(roles).counts(series)
        largest = float(weight.max())
        mean = float(np.average(weight / largest, weights=counts))
        squares = np.average((weight / largest / mean) ** 2, weights=counts)
        return cls(roles, largest, mean, float(squares))

    def counts(self, series: dict[str, pl.Series]) -> Floats | None:
        return series[self.roles.counts.name].to_numpy() if self.roles.counts else None

    def weights(self, series: dict[str, pl.Series]) -> Floats:
        """Of each row, with all of its count."""
        weight, counts = np.ones(len(series[self.roles.target.name])), self.counts(series)
        if self.roles.weights:
            relative = series[self.roles.weights.name].to_numpy() / self.largest / self.mean
            weight = np.maximum(relative, np.finfo(float).tiny)
        return weight if counts is None else weight * counts


def are_counts(numbers: Floats) -> Bools:
    return np.asarray((numbers >= 0) & (numbers <= 1e15) & (numbers == np.floor(numbers)))


def unfolded(counts: Floats) -> tuple[Ints, Floats] | None:
    """Writes the rows of a frequency table out, so that its cells can be dealt into folds.

    Gives each new row's place among these, and its count: 1, unless that would make too many rows.
    A table too long for that has cells enough to deal them whole.
    """
    most = np.inf if counts.sum() <= _MOST_UNFOLDED else _MOST_UNFOLDED // len(counts)
    if most < _FEWEST_PIECES or counts.max() == 1:
        return None
    pieces = np.minimum(counts, most).astype(np.intp)
    places = np.repeat(np.arange(len(counts)), pieces)
    turn = np.arange(len(places)) - (np.cumsum(pieces) - pieces)[places]
    each, spare = np.divmod(counts, pieces)
    return places, each[places] + (turn < spare[places])
