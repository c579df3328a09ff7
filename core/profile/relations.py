"""Each column's relation to the target."""

from collections.abc import Iterable

import numpy as np

from core.base import Floats
from core.profile.association import explained, pearson
from core.profile.shapes import Group, Relation, TargetProfile
from core.profile.summaries import point
from core.profile.variables import Categories, Quantities, Variable
from core.tables.columns import Column

_MOST_LEVELS = 20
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
    relations = [
        Relation(
            column=column.name,
            explained=explained(cells, target),
            correlation=(
                pearson(cells, outcome) if is_ordered and isinstance(cells, Quantities) else None
            ),
            groups=_groups(column, cells.where(target.known), outcome.values[target.known]),
        )
        for column, cells in others
    ]
    relations.sort(key=lambda relation: -relation.explained)
    return TargetProfile(name=name, share_of=share_of, relations=relations)


def _class_to_show(target: Categories) -> int:
    """Of two, the one that a model would call positive. Of more, the commonest."""
    if len(target.labels) != 2:
        return 0
    return 0 if target.labels[0].lower() in _POSITIVE else 1


def _groups(column: Column, cells: Variable, outcome: Floats) -> list[Group]:
    """The commonest levels by their mean, or ranges in order. Then the missing values."""
    codes = cells.codes if isinstance(cells, Categories) else cells.binned(_BINS)
    groups = []
    for code in [*range(min(int(codes.max()) + 1, _MOST_LEVELS)), -1]:
        rows = codes == code
        if count := int(rows.sum()):
            label = None if code < 0 else _label(column, cells.where(rows), code)
            groups.append(Group(value=label, rows=count, mean=(outcome[rows] / count).sum()))
    if isinstance(cells, Categories):
        groups.sort(key=lambda group: (group.value is None, -group.mean))
    return groups


def _label(column: Column, group: Variable, code: int) -> str:
    if isinstance(group, Categories):
        return group.labels[code]
    low, high = point(group.values.min(), column.type), point(group.values.max(), column.type)
    return str(low) if low == high else f"{low} to {high}"
