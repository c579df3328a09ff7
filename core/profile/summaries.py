"""The figures of one column."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np

from core.base import Floats, figure
from core.profile.members import members_of
from core.profile.scan import DistinctCount, NumberSpread
from core.profile.shapes import Bin, ColumnProfile, Level, Point
from core.profile.variables import Categories, Quantities, Variable
from core.tables.columns import Column, ColumnType
from core.tables.values import to_json

_QUANTILES = (1, 5, 25, 50, 75, 95, 99)
_BINS = 20
_TOP = 10
_LONGEST_LABEL = 200
_FROM_SAMPLE = ("quantiles", "histogram", "outliers", "top")


def summarise(
    column: Column, rows: int, sample: Variable, spread: NumberSpread, distinct: DistinctCount
) -> ColumnProfile:
    count = rows - column.missing
    figures: dict[str, Any] = {}
    if count and column.type in ("number", "boolean"):
        names = ("mean", "std", "skewness", "kurtosis")
        figures |= dict(zip(names, map(figure, spread.moments()), strict=True))
    if count and isinstance(sample, Quantities):
        figures |= {"min": point(spread.low, column.type), "max": point(spread.high, column.type)}
        figures |= _distribution(sample.values[sample.known], column.type)
    elif isinstance(sample, Categories):
        figures["top"] = _top(column, sample)
    sampled = [name for name in _FROM_SAMPLE if name in figures and len(sample.known) < rows]
    return ColumnProfile(
        name=column.name,
        type=column.type,
        count=count,
        missing=column.missing,
        distinct=min(distinct.value, count),
        sampled=sampled if distinct.is_exact else ["distinct", *sampled],
        **figures,
    )


def point(quantity: float, column_type: ColumnType) -> Point:
    """A quantity in its column's own terms."""
    value: Any = float(quantity)
    if column_type == "date":
        last = (datetime(9999, 12, 31) - datetime(1970, 1, 1)) // timedelta(microseconds=1)
        value = datetime(1970, 1, 1) + timedelta(microseconds=min(value, last))
    elif column_type == "time":
        value = (datetime.min + timedelta(microseconds=value / 1000)).time()
    elif column_type == "duration":
        value = timedelta(microseconds=value)
    return to_json(value) or 0


def _distribution(values: Floats, column_type: ColumnType) -> dict[str, Any]:
    if not len(values):
        return {}
    # Halved, so that the distance between two of them is finite.
    halves = values / 2
    quantiles = dict(zip(_QUANTILES, np.percentile(halves, _QUANTILES).tolist(), strict=True))
    reach = 1.5 * (quantiles[75] - quantiles[25])
    outliers = (halves < quantiles[25] - reach) | (halves > quantiles[75] + reach)
    return {
        "quantiles": {f"p{share}": point(2 * q, column_type) for share, q in quantiles.items()},
        "outliers": int(outliers.sum()),
        "histogram": [
            Bin(low=point(2 * low, column_type), high=point(2 * high, column_type), rows=rows)
            for low, high, rows in _histogram(halves)
        ],
    }


def _histogram(values: Floats) -> list[tuple[float, float, int]]:
    """Equal bins, or a bin for each value where there are few."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= _BINS:
        return list(zip(distinct.tolist(), distinct.tolist(), counts.tolist(), strict=True))
    edges = np.linspace(distinct[0], distinct[-1], _BINS + 1)
    counts = np.histogram(values, edges)[0]
    return list(zip(edges[:-1].tolist(), edges[1:].tolist(), counts.tolist(), strict=True))


def _top(column: Column, levels: Categories) -> list[Level]:
    top = members_of(column, levels)[:_TOP]
    return [Level(value=member.name[:_LONGEST_LABEL], rows=member.rows) for member in top]
