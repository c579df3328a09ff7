"""Which piece between rising points each of many numbers lies in."""

from functools import cached_property

import numpy as np

from core.base import Bools, Floats, Ints

_BUCKETS = 1_024
_MANY = 2_000  # Numbers, from which the table earns back its cost.


class Pieces:
    """A binary search guesses wrong at every other step, so a table of even buckets goes first.

    Only numbers in a bucket with several points are searched for (Chen and Asau, 1974).
    """

    def __init__(self, points: Floats) -> None:
        self._points = points

    def of(self, x: Floats) -> Ints:
        """How many points are at or below each number."""
        if len(x) < _MANY or len(self._points) < 4:
            return self._points.searchsorted(x, side="right")
        (before, own, is_crowded), buckets = self._table, self._buckets(x)
        pieces: Ints = before.take(buckets) + (x >= own.take(buckets))
        unsure = np.flatnonzero(is_crowded.take(buckets))
        pieces[unsure] = self._points.searchsorted(x[unsure], side="right")
        return pieces

    @cached_property
    def _table(self) -> tuple[Ints, Floats, Bools]:
        """For each bucket: the points before it, one of its own or NaN, and whether it has more."""
        buckets, own = self._buckets(self._points), np.full(_BUCKETS, np.nan)
        counts, own[buckets] = np.bincount(buckets, minlength=_BUCKETS), self._points
        return np.cumsum(counts) - counts, own, counts > 1

    @np.errstate(all="ignore")
    def _buckets(self, x: Floats) -> Ints:
        low, high = self._points[[0, -1]]
        places = np.fmin(np.fmax((x - low) * (_BUCKETS / (high - low)), 0), _BUCKETS - 1)
        return np.asarray(places.astype(np.intp))
