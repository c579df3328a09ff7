"""Columns that look made from the target, as against ones that merely predict it well."""

from itertools import pairwise

import numpy as np

from core.base import Floats
from core.profile.association import explained, pearson
from core.profile.variables import Categories, Quantities, Variable

BANDS = "cuts the target's range into bands"

_ENOUGH_ROWS = 30
_MOST_ROWS = 20_000
_NEARLY_ALL = 0.999
_NEARLY_ALL_CLASSES = 0.98
_MOST_BANDS = 20
_MISPLACED = 0.01


def leak_reason(column: Variable, target: Variable) -> str | None:
    """Why the column is likely to leak the target, as the end of a sentence, or None."""
    draws = np.random.default_rng(0).random(len(target.known)) * target.known.sum()
    rows = target.known & (draws < _MOST_ROWS)
    column, target = column.where(rows), target.where(rows)
    if len(target.known) < _ENOUGH_ROWS:
        return None
    if cuts_into_bands(column, target):
        return BANDS
    if isinstance(column, Quantities) and _are_bands(target, column):
        return "gives the target by where its range is cut"
    bar = _NEARLY_ALL if isinstance(target, Quantities) else _NEARLY_ALL_CLASSES
    if explained(column, target) >= bar:
        return "gives the target almost exactly"
    if isinstance(column, Quantities) and isinstance(target, Quantities):
        both = column.known
        agreement = pearson(_ranks(column.where(both)), _ranks(target.where(both)))
        if both.sum() >= _ENOUGH_ROWS and (agreement or 0) ** 2 >= 1 - 1e-4:
            return "puts the rows in the target's own order"
    return None


def cuts_into_bands(column: Variable, target: Variable) -> bool:
    if not isinstance(target, Quantities) or target.known.sum() < _ENOUGH_ROWS:
        return False
    return _are_bands(column.where(target.known), target.where(target.known))


def _are_bands(grouping: Variable, quantities: Quantities) -> bool:
    """Whether the groups are ranges of the quantity that meet, but do not overlap.

    Groups that differ for a natural reason thin out towards each other. Bands are cut.
    """
    count = len(grouping.labels if isinstance(grouping, Categories) else grouping.tally[0])
    if not 2 <= count <= _MOST_BANDS or len(quantities.tally[0]) < 2 * count:
        return False
    codes = grouping.codes if isinstance(grouping, Categories) else grouping.binned(_MOST_BANDS)
    groups = [quantities.scaled[(codes == code) & quantities.known] for code in range(count)]
    bands = sorted((np.sort(group) for group in groups if len(group) >= 5), key=np.median)
    if len(bands) < 2 or sum(map(len, bands)) < 0.8 * len(codes):
        return False
    if not all(_are_apart(lower, upper) for lower, upper in pairwise(bands)):
        return False
    if max(map(len, bands)) > 0.9 * len(codes):  # Such as "closed today", beside the day's sales.
        return False
    step = float(np.median(np.diff(np.unique(np.concatenate(bands)))))
    meeting = sum(_meet(lower, upper, step) for lower, upper in pairwise(bands))
    return 2 * meeting > len(bands) - 1


def _are_apart(lower: Floats, upper: Floats) -> bool:
    return bool(lower[-1 - int(_MISPLACED * len(lower))] < upper[int(_MISPLACED * len(upper))])


def _meet(lower: Floats, upper: Floats, step: float) -> bool:
    (low, below), (above, high) = np.quantile(lower, [0.1, 0.9]), np.quantile(upper, [0.1, 0.9])
    return bool(above - below - step <= (below - low + high - above) / 4)


def _ranks(quantities: Quantities) -> Quantities:
    distinct, counts = quantities.tally
    middles = np.cumsum(counts) - counts / 2
    return Quantities(middles[np.searchsorted(distinct, quantities.values)])
