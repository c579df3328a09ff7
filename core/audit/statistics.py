"""Small statistics that several checks share. A matrix has a variable in each row."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from core.base import Floats, Ints
from core.evaluation.lack_of_fit import DEPENDENT


def standardised(variables: Floats, shares: Floats) -> Floats:
    """Z-scores under weights that sum to 1. A constant becomes 0."""
    centred = variables - variables[..., :1]
    centred = centred / np.maximum(abs(centred).max(axis=-1, keepdims=True), 1e-300)
    centred -= (centred @ shares)[..., None]
    return np.asarray(centred / np.sqrt(np.maximum(centred**2 @ shares, 1e-300))[..., None])


def whitening(scatter: Floats) -> Floats:
    """W, such that WᵀSW is the identity. Redundant directions are left out."""
    size = np.sqrt(np.maximum(scatter.diagonal(), 0))
    factor = np.divide(1, size, out=np.zeros_like(size), where=size > 0)
    values, vectors = np.linalg.eigh(scatter * factor * factor[:, None])
    kept = values > DEPENDENT
    return np.asarray(factor[:, None] * vectors[:, kept] / np.sqrt(values[kept]))


def quantile_groups(variables: Floats, count: int) -> Ints:
    """Each value's place among about equally full groups. Ties stay together."""
    rows = variables.shape[1]
    edges = np.sort(variables, axis=1)[:, np.arange(1, count) * rows // count]
    groups = np.zeros(variables.shape, np.int8)
    for edge in edges.T:
        groups += variables > edge[:, None]
    return groups


class Grouped(NamedTuple):
    """One value, averaged within the groups of each of several groupings."""

    shares: Floats
    means: Floats
    explained: Floats
    """For each grouping, the share of the value's variance that lies between its groups."""

    @classmethod
    def of(cls, values: Floats, groups: Ints, shares: Floats) -> Self:
        shape = len(groups), int(groups.max(initial=0)) + 1
        cells = (groups + shape[1] * np.arange(shape[0])[:, None]).ravel()
        sizes, sums = (
            np.bincount(cells, np.tile(each, shape[0]), shape[0] * shape[1]).reshape(shape)
            for each in (shares, shares * values)
        )
        means, mean = sums / np.maximum(sizes, 1e-300), shares @ values
        between = (sizes * (means - mean) ** 2).sum(axis=1)
        return cls(sizes.astype(float), means, between / max(shares @ (values - mean) ** 2, 1e-300))

    def p_values(self, rows: float) -> Floats:
        tested = np.count_nonzero(self.shares, axis=1) - 1
        return np.nan_to_num(f_test(self.explained, tested, rows - tested - 1), nan=1.0)


def f_test(share: float | Floats, tested: float | Ints, freedom: float | Floats) -> Floats:
    """The p-value of `tested` terms that explain this share of the remaining variance."""
    return np.asarray(special.betainc(freedom / 2, tested / 2, np.clip(1 - share, 0, 1)))


class DistributionShape(NamedTuple):
    """How far a distribution is from the normal one, whose figures are both 0."""

    skewness: float
    excess_kurtosis: float

    def jarque_bera(self, rows: float) -> tuple[float, float]:
        statistic = rows / 6 * (self.skewness**2 + self.excess_kurtosis**2 / 4)
        return statistic, float(special.chdtrc(2, statistic))

    def __str__(self) -> str:
        return f"skewness {self.skewness:.1f}, excess kurtosis {self.excess_kurtosis:.1f}"
