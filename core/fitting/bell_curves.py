"""Naive Bayes's Gaussian for each number in each class.

Where a class has one value throughout, or nearly, its own variance would give that value a density
without bound, and the number would outweigh all others. Such a curve is widened, until the value
counts for about as much as the shares of the rows that have it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.execution.passes import Chunks, add_each

_VARIANCE_FLOOR = 1e-9  # Of the column's own variance, so that no column's scale affects another.
_NEARLY_ALL = 0.95  # Of a class's rows.
_NARROW = 0.25  # Of the widest class's variance. A wider curve at most doubles the odds.


def bell_curves(
    chunks: Chunks[Chunk], by_class: list[Moments], terms: int
) -> tuple[Floats, Floats]:
    """The means and the variances of the first terms, each of shape (terms, classes)."""
    whole = sum(by_class[1:], by_class[0])
    weights = np.array([moments.weight for moments in by_class])
    present = np.flatnonzero(weights)
    # A fold may lack a class, and a constant tells no class from another.
    known = [moments if moments.weight else whole for moments in by_class]
    spread = whole.variance[:terms, None]
    means = np.column_stack([moments.mean[:terms] for moments in known])
    variances = np.column_stack([moments.variance[:terms] for moments in known])

    largest = variances[:, present].max(axis=1, keepdims=True, initial=0)
    is_narrow = (variances[:, present] <= _NARROW * largest) & (spread > 0)
    if len(narrow := np.flatnonzero(is_narrow.any(axis=1))):
        cells = np.ix_(narrow, present)
        found = _Usual.of(chunks, narrow, present, variances[cells].argmax(axis=1))
        floors = found.floors(means[cells], variances[cells], spread[narrow], weights[present])
        variances[cells] = np.maximum(variances[cells], floors * is_narrow[narrow])
    return (
        np.where(spread > 0, means, whole.mean[:terms, None]),
        np.where(spread > 0, np.maximum(variances, _VARIANCE_FLOOR * spread), 1.0),
    )


@dataclass(frozen=True)
class _Usual:
    """Each class's usual value of some terms. The floats have the shape (terms, classes)."""

    values: Floats
    widest: Ints
    """For each term, the class with the largest variance."""
    own: Floats
    """The weight of the class's rows that have the value."""
    theirs: Floats
    """The weight of the widest class's rows that have it."""

    @classmethod
    def of(cls, chunks: Chunks[Chunk], terms: Ints, classes: Ints, widest: Ints) -> Self:
        usual = _medians(chunks, terms, classes)

        def weigh(chunk: Chunk) -> tuple[Floats, Floats]:
            own, theirs = np.zeros((2, *usual.shape))
            for k, values, weight in _classes_in(chunk, terms, classes):
                own[:, k] = weight @ (values == usual[:, k])
                for term in np.flatnonzero(widest == k):
                    theirs[term] = [weight @ (values[:, term] == value) for value in usual[term]]
            return own, theirs

        return cls(usual, widest, *chunks.reduce(weigh, add_each))

    @np.errstate(all="ignore")
    def floors(self, means: Floats, variances: Floats, spread: Floats, weights: Floats) -> Floats:
        """The least variance, where nearly all of a class have the value."""
        widest = np.arange(len(means)), self.widest, None
        own, theirs = self.own / weights, self.theirs / weights[self.widest, None]
        is_spike = own >= _NEARLY_ALL
        # At the value, this makes the densities of the class and of the widest as their shares.
        ratio = (theirs / own) ** 2 * np.exp((self.values - means[widest]) ** 2 / variances[widest])
        matched = variances[widest] * np.where(theirs > 0, np.fmin(ratio, 1), 0)
        # If the widest never has it: as though one more row had come from the column at large.
        # Classes with the same value count together, or their sizes would tell them apart.
        alike = [((self.values == value[:, None]) & is_spike) @ weights for value in self.values.T]
        smoothed = spread / (1 + np.column_stack(alike))
        return np.where(is_spike, np.maximum(matched, smoothed), 0)


def _classes_in(chunk: Chunk, terms: Ints, classes: Ints) -> Iterator[tuple[int, Floats, Floats]]:
    """The place, the values and the weights of each class that the chunk has."""
    for place, label in enumerate(classes):
        if len(rows := np.flatnonzero((chunk.y == label) & (chunk.weight > 0))):
            yield place, chunk.design.dense[np.ix_(rows, terms)], chunk.weight[rows]


def _medians(chunks: Chunks[Chunk], terms: Ints, classes: Ints) -> Floats:
    """The median of the chunks' medians. A value that nearly all of a class have is found so."""

    def of_chunk(chunk: Chunk) -> list[tuple[int, Floats, float]]:
        found = _classes_in(chunk, terms, classes)
        return [(place, _median(values, weight), weight.sum()) for place, values, weight in found]

    parts = [part for found in chunks.map(of_chunk) for part in found]
    places, medians, weights = map(np.array, zip(*parts, strict=True))
    return np.column_stack(
        [_median(medians[places == k], weights[places == k]) for k in range(len(classes))]
    )


def _median(values: Floats, weights: Floats) -> Floats:
    return np.asarray(np.quantile(values, 0.5, axis=0, weights=weights, method="inverted_cdf"))
