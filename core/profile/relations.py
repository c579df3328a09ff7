"""Each column's relation to the target."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from core.base import Floats
from core.profile.association import explained, pearson
from core.profile.disguises import looks_like_codes
from core.profile.members import members_of
from core.profile.shapes import Group, Others, Relation, TargetProfile
from core.profile.summaries import point
from core.profile.variables import Categories, Quantities, Variable
from core.tables.columns import Column

_MOST_LEVELS = 50
_BINS = 10
_POSITIVE = ("true", "1", "yes")


def relate(name: str, target: Variable, others: Iterable[tuple[Column, Variable]]) -> TargetProfile:
    share_of = None
    if isinstance(target, Categories):
        shown = _class_to_show(target)
        share_of = target.labels[shown]
        outcome = Quantities(np.where(target.known, target.codes == shown, np.nan))
    else:
        outcome = target
    is_ordered = isinstance(target, Quantities) or len(target.labels) == 2
    relations = [_relation(column, cells, target, outcome, is_ordered) for column, cells in others]
    relations.sort(key=lambda relation: -relation.explained)
    return TargetProfile(name=name, share_of=share_of, relations=relations)


def _class_to_show(target: Categories) -> int:
    """Of two, the one that a model would call positive. Of more, the commonest."""
    if len(target.labels) != 2:
        return 0
    return 0 if target.labels[0].lower() in _POSITIVE else 1


def _relation(
    column: Column, cells: Variable, target: Variable, outcome: Quantities, is_ordered: bool
) -> Relation:
    correlation = pearson(cells, outcome) if is_ordered and isinstance(cells, Quantities) else None
    if column.type == "number" and isinstance(cells, Quantities):
        cells = _unless_codes(column.name, cells)
    known, y = cells.where(target.known), outcome.values[target.known]
    if isinstance(known, Categories):
        groups, others = _by_level(column, known, y)
    else:
        groups, others = _by_range(column, known, y), None
    if not known.known.all():
        groups.append(_group(None, y[~known.known]))
    return Relation(
        column=column.name,
        explained=explained(cells, target),
        correlation=correlation,
        groups=groups,
        others=others,
    )


def _unless_codes(name: str, numbers: Quantities) -> Variable:
    """A range of codes means nothing, so each is a level."""
    if not looks_like_codes(name, numbers):
        return numbers
    return Categories.of(pl.Series(numbers.values, nan_to_null=True))


def _by_level(column: Column, cells: Categories, y: Floats) -> tuple[list[Group], Others | None]:
    """The commonest levels or items by their mean, and the rest."""
    members = members_of(column, cells)
    listed, rest = members[:_MOST_LEVELS], members[_MOST_LEVELS:]
    groups = [_group(one.name, y[np.isin(cells.codes, one.codes)]) for one in listed]
    groups.sort(key=lambda group: -group.mean)
    if not rest:
        return groups, None
    pooled = _group(None, y[np.isin(cells.codes, [code for one in rest for code in one.codes])])
    return groups, Others(groups=len(rest), rows=pooled.rows, mean=pooled.mean)


def _by_range(column: Column, cells: Quantities, y: Floats) -> list[Group]:
    bins, groups = cells.binned(_BINS), []
    for place in range(int(bins.max()) + 1):
        values = cells.values[bins == place]
        low, high = point(values.min(), column.type), point(values.max(), column.type)
        groups.append(_group(str(low) if low == high else f"{low} to {high}", y[bins == place]))
    return groups


def _group(value: str | None, y: Floats) -> Group:
    return Group(value=value, rows=len(y), mean=(y / len(y)).sum())  # The plain sum may overflow.
