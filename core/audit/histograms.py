"""Counts each input's values in bins: once for the training rows, and again to measure drift."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from core.base import Floats
from core.terms.parts import Cells, Part
from core.terms.plan import Plan

_BINS = 10


def edges_of(numbers: Floats) -> list[Floats]:
    """Each row's deciles. A value that fills half a bin or more gets a bin to itself."""
    ordered, known = np.sort(numbers), np.count_nonzero(~np.isnan(numbers), axis=1)
    places = np.maximum(np.arange(1, _BINS) * known[:, None] - 1, 0) // _BINS
    deciles = np.take_along_axis(ordered, places, axis=1)
    repeats = np.column_stack([(ordered == decile[:, None]).sum(axis=1) for decile in deciles.T])
    is_common = repeats >= np.maximum(known[:, None] / _BINS / 2, 2)
    below = np.where(is_common, np.nextafter(deciles, -np.inf), deciles)
    return [np.unique(row[np.isfinite(row)]) for row in np.hstack([deciles, below])]


def count(
    cells: Cells, plan: Plan, edges: Mapping[str, Floats], counts: Floats | None
) -> dict[str, Floats]:
    """With `counts`, the rows that have each of their binary digits are counted together."""
    if counts is None:
        return _once_each(cells, plan, edges)

    def of_digit(digit: int) -> dict[str, Floats]:
        found = _once_each(cells.where(counts // 2**digit % 2 == 1), plan, edges)
        return {name: 2**digit * own for name, own in found.items()}

    return reduce(merge, map(of_digit, range(int(counts.max(initial=1)).bit_length())))


def _once_each(cells: Cells, plan: Plan, edges: Mapping[str, Floats]) -> dict[str, Floats]:
    numbers = {
        part.column: _by_bin(cells.parts[part], edges[part.column]) for part in number_parts(plan)
    }
    return numbers | {name: term.tally(cells).astype(float) for name, term in plan.labelled.items()}


def number_parts(plan: Plan) -> list[Part]:
    return [Part(column=given.column.name, view="number") for given in plan.inputs if given.extent]


def merge(total: dict[str, Floats], more: dict[str, Floats]) -> dict[str, Floats]:
    return {name: counts + more[name] for name, counts in total.items()}


def _by_bin(numbers: Floats, edges: Floats) -> Floats:
    """Up to each edge, beyond the last, and the missing ones."""
    up_to = [np.count_nonzero(numbers <= edge) for edge in (*edges.tolist(), np.inf)]
    return np.diff([0, *up_to, len(numbers)]).astype(float)
