"""Finds rows that are copies of others, as against rows that repeat by nature.

Two rows that agree in thirty measurements are one row written twice. Two that agree in two yes/no
answers are two people. What tells them apart is how crowded a row's neighbourhood is: how many
other rows agree with it in all but one column, and how easily they could have agreed in that too.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.base import Bools, Floats, Ints
from core.execution.passes import Chunks, Machines
from core.tables.columns import Column
from core.tables.table import Table

Hashes = NDArray[np.uint64]

_NEGLIGIBLE = 0.01  # Repeats among this share of a class's rows cannot move a score.
_SCREENED_ROWS = 500_000
_CROWDED = 0.5  # The repeats of a row that chance would give, from which they are natural.
_BEYOND_CHANCE = 4  # Columns that go together repeat a few times more than neighbours suggest.
_FEW_VALUES, _FEW_ROWS, _FEW_MEASUREMENTS = 20, 5, 2
_STANDS_OUT = 10  # Times the usual row's repeats, as the all-zero row of idle accounts does.
_SATURATED = 8  # The mean repeats from which a table may be a sample of a short list.


class Repeats(NamedTuple):
    copies: Ints | None = None
    """For each row, the first row of which it is a copy, or itself."""
    entries: int | None = None
    """If the table is drawn from a list, such as of prices: how many different rows it has."""


class _Neighbourhoods(NamedTuple):
    by_chance: Floats
    """How often chance would repeat each distinct row."""
    is_list: bool
    """Whether the features determine the target, as an item does its price."""
    values: list[int]
    """How many different ones each feature has."""


def find_repeats(
    table: Table, columns: Sequence[Column], usable: Bools, classes: Ints | None, machines: Machines
) -> Repeats:
    """The target is `columns[0]`."""
    classes = np.zeros(table.rows, np.int8) if classes is None else classes
    parts = Chunks[int](range(len(table.parts)), machines=machines)

    def by_part(some: Sequence[Column]) -> Chunks[Hashes]:
        return parts.map(partial(_hashes, table, some))

    # Most tables are cleared by a few columns, without reading the rest.
    seen = 0
    while seen < len(columns):
        seen = 4 * seen + 2
        if _hardly_repeats(zip(table.parts, by_part(columns[:seen]), strict=True), usable, classes):
            return Repeats()

    def hashes(some: Sequence[Column]) -> Hashes:
        return np.concatenate([*by_part(some)])[usable]

    rows, strata, whole = np.flatnonzero(usable), classes[usable], hashes(columns)
    distinct, first, which, sizes = np.unique(
        whole, return_index=True, return_inverse=True, return_counts=True
    )
    by_class, usual = [strata[first] == k for k in np.unique(strata)], np.ones(len(sizes))
    for own in by_class:
        usual[own] = np.median(sizes[own])
    by_chance, is_list, values = _neighbourhoods(
        distinct, sizes / usual, columns, lambda column: hashes([column])[first]
    )
    is_saturated = all(_is_saturated(sizes[own]) for own in by_class)
    if is_list and _is_looked_up(columns[1:], values, len(distinct), is_saturated):
        return Repeats(entries=len(distinct))
    if is_saturated and not is_list:
        return Repeats()
    is_copied, is_worth_it = by_chance < _CROWDED, False
    if (stands_out := sizes >= _STANDS_OUT * usual).sum() <= _FEW_ROWS:
        is_copied &= ~stands_out
    for own in by_class:
        is_copied[own] &= own.sum() > 2
        repeats, expected = (each[own & is_copied].sum() for each in (sizes - 1, by_chance))
        is_worth_it |= repeats > _BEYOND_CHANCE * expected + max(_NEGLIGIBLE * sizes[own].sum(), 2)
    if not is_worth_it:
        return Repeats()
    originals = np.arange(table.rows)
    originals[rows] = np.where(is_copied[which], rows[first][which], rows)
    return Repeats(copies=originals)


def _is_looked_up(
    features: Sequence[Column], values: list[int], rows: int, is_saturated: bool
) -> bool:
    """Whether the rows fill the grid of their levels, or are drawn from one column's items."""
    measurements = sum(
        column.type != "category" and count > _FEW_VALUES
        for column, count in zip(features, values, strict=True)
    )
    fills_the_grid = not measurements and math.prod(values) <= 2 * rows
    return fills_the_grid or (is_saturated and rows in values and measurements <= _FEW_MEASUREMENTS)


def _is_saturated(sizes: Ints) -> bool:
    """Draws from a short list repeat each entry often, and unevenly, as copying does not."""
    return bool(
        sizes.mean() >= _SATURATED and sizes.var() >= sizes.mean() / 2 and np.median(sizes) > 2
    )


def _hashes(table: Table, columns: Sequence[Column], part: int) -> Hashes:
    """The sum of each row's cells' hashes, so that a column can be taken out again."""
    total = np.zeros(len(table.parts[part]), np.uint64)
    for name, cells in table.read(part, [column.name for column in columns]).to_dict().items():
        salt = pl.Series([name]).hash()[0] | 1
        total += cells.alias("").hash().to_numpy() * np.uint64(salt)
    return total


def _hardly_repeats(parts: Iterable[tuple[range, Hashes]], usable: Bools, classes: Ints) -> bool:
    """In any class. A large one is sampled by its hashes, which keeps copies together."""
    sizes = np.array([np.count_nonzero(usable & (classes == k)) for k in range(classes.max() + 1)])
    strides, kept, strata = (1 + sizes // _SCREENED_ROWS).astype(np.uint64), [], []
    for rows, hashes in parts:
        own = classes[rows.start : rows.stop]
        chosen = usable[rows.start : rows.stop] & (hashes % strides[own] == 0)
        kept.append(hashes[chosen])
        strata.append(own[chosen])
    sample, own = np.concatenate(kept), np.concatenate(strata)
    distinct = np.array([pl.Series(sample[own == k]).n_unique() for k in range(len(sizes))])
    return bool((distinct * strides >= (1 - _NEGLIGIBLE) * sizes).all())


def _neighbourhoods(
    distinct: Hashes, sizes: Floats, columns: Sequence[Column], cells_of: Callable[[Column], Hashes]
) -> _Neighbourhoods:
    """`sizes` are the distinct rows' repeats, with 1 for a usual number of them."""
    expected, rows = np.zeros(len(distinct)), sizes.sum()
    values, is_determined = [], False
    for column in columns:
        cells = cells_of(column)
        neighbours, alike = (_others_like(each, sizes) for each in (distinct - cells, cells))
        expected = np.maximum(expected, neighbours * alike / np.maximum(rows - sizes - alike, 1))
        if column is columns[0]:
            is_determined = not neighbours.any()
        else:
            values.append(pl.Series(cells).n_unique())
    return _Neighbourhoods(expected, is_determined, values)


def _others_like(hashes: Hashes, sizes: Floats) -> Floats:
    _, which = np.unique(hashes, return_inverse=True)
    return np.asarray(np.bincount(which, sizes)[which] - sizes)
