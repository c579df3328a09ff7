"""Correlations between numbers, and associations between categories."""

from collections.abc import Mapping
from itertools import combinations, islice

import numpy as np

from core.profile.association import cramers_v
from core.profile.shapes import Correlation
from core.profile.variables import Categories, Quantities, Variable

_MOST_NUMBERS = 1000
_MOST_CATEGORIES = 60
_MOST_PAIRS = 500


def strongest_pairs(variables: Mapping[str, Variable]) -> list[Correlation]:
    numbers = ((name, v) for name, v in variables.items() if isinstance(v, Quantities))
    categories = ((name, v) for name, v in variables.items() if isinstance(v, Categories))
    pairs = _correlations(dict(islice(numbers, _MOST_NUMBERS)))
    for (a, first), (b, second) in combinations(islice(categories, _MOST_CATEGORIES), 2):
        if (value := cramers_v(first, second)) is not None:
            pairs.append(Correlation(columns=(a, b), measure="cramers_v", value=value))
    return sorted(pairs, key=lambda pair: -abs(pair.value))[:_MOST_PAIRS]


def _correlations(numbers: Mapping[str, Quantities]) -> list[Correlation]:
    """Each over the rows that have both."""
    if len(numbers) < 2:
        return []
    names = list(numbers)
    known = np.array([number.known for number in numbers.values()], dtype=float)
    x = np.nan_to_num([number.scaled for number in numbers.values()])
    rows, sums, squares = known @ known.T, x @ known.T, x**2 @ known.T
    with np.errstate(all="ignore"):
        spreads = squares - sums**2 / rows
        spreads[~(spreads > 1e-12 * squares) | (rows < 3)] = np.nan  # Constant on those rows.
        matrix = np.clip((x @ x.T - sums * sums.T / rows) / np.sqrt(spreads * spreads.T), -1, 1)
    first, second = np.nonzero(np.triu(np.isfinite(matrix), 1))
    strongest = np.argsort(-np.abs(matrix[first, second]), kind="stable")[:_MOST_PAIRS]
    return [
        Correlation(columns=(names[a], names[b]), measure="pearson", value=matrix[a, b])
        for a, b in zip(first[strongest], second[strongest], strict=True)
    ]
