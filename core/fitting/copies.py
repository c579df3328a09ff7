"""Finds rows that are copies of others, as against rows that repeat by nature.

Two rows that agree in thirty measurements are one row written twice. Two that agree in two yes/no
answers are two people. What tells them apart is how crowded a row's neighbourhood is: how many
other rows agree with it in all but one column, and how easily they could have agreed in that too.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.base import Bools, Floats, Ints
from core.execution.passes import Chunks, Machines
from core.tables.columns import Column
from core.tables.table import Table

Hashes = NDArray[np.uint64]

_NEGLIGIBLE = 0.005  # Repeats among this share of a class's rows cannot move a score.
_CROWDED = 0.5  # The repeats of a row that chance would give, from which they are natural.
_FEW_VALUES = 20


def find_copies(
    table: Table, columns: Sequence[Column], usable: Bools, classes: Ints | None, machines: Machines
) -> Ints | None:
    """For each row, the first row of which it is a copy, or itself. The target is `columns[0]`."""
    rows = np.flatnonzero(usable)
    strata = None if classes is None else classes[rows]

    def hashes(some: Sequence[Column]) -> Hashes:
        parts = Chunks[int](range(len(table.parts)), machines=machines)
        return np.concatenate([*parts.map(partial(_hashes, table, some))])[rows]

    # Most tables are cleared by a few columns, without reading the rest.
    whole, seen = np.zeros(len(rows), np.uint64), 0
    while seen < len(columns):
        more = columns[seen : 4 * seen + 2]
        whole, seen = whole + hashes(more), seen + len(more)
        if not _repeats_matter(whole, strata):
            return None

    distinct, first, which, sizes = np.unique(
        whole, return_index=True, return_inverse=True, return_counts=True
    )
    by_chance = _repeats_by_chance(distinct, columns, lambda column: hashes([column])[first])
    is_apart = by_chance < _CROWDED
    if (sizes[is_apart] - 1).sum() <= by_chance[is_apart].sum():
        return None
    originals = np.arange(table.rows)
    originals[rows] = np.where(is_apart[which], rows[first][which], rows)
    return originals


def _hashes(table: Table, columns: Sequence[Column], part: int) -> Hashes:
    """The sum of each row's cells' hashes, so that a column can be taken out again."""
    total = np.zeros(len(table.parts[part]), np.uint64)
    for name, cells in table.read(part, [column.name for column in columns]).to_dict().items():
        salt = pl.Series([name]).hash()[0] | 1
        total += cells.alias("").hash().to_numpy() * np.uint64(salt)
    return total


def _repeats_matter(hashes: Hashes, strata: Ints | None) -> bool:
    def share(own: Hashes) -> float:
        return np.count_nonzero(np.diff(np.sort(own)) == 0) / max(len(own), 1)

    if strata is None:
        return share(hashes) > _NEGLIGIBLE
    return any(share(hashes[strata == k]) > _NEGLIGIBLE for k in range(strata.max() + 1))


def _repeats_by_chance(
    distinct: Hashes, columns: Sequence[Column], cells_of: Callable[[Column], Hashes]
) -> Floats:
    """How often each distinct row would be repeated if its table had no copies."""
    expected, rows = np.zeros(len(distinct)), len(distinct)
    grid, is_determined = 1.0, False
    for column in columns:
        cells = cells_of(column)
        neighbours, alike = _others_like(distinct - cells), _others_like(cells)
        expected = np.maximum(expected, neighbours * alike / np.maximum(rows - 1 - alike, 1))
        if column is columns[0]:
            is_determined = not neighbours.any()
        else:
            values = float(np.sum(1 / (alike + 1)))
            grid *= values if column.type == "category" or values <= _FEW_VALUES else math.inf
    # A price list has a row for nearly every combination of levels, and no row has a neighbour.
    return np.ones(rows) if is_determined and grid <= 2 * rows else expected


def _others_like(hashes: Hashes) -> Ints:
    _, which, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.asarray(sizes[which] - 1)
