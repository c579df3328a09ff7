"""What a column's rows are grouped by: a category's levels, or a list's items."""

from typing import NamedTuple

from core.profile.variables import Categories
from core.tables.columns import Column
from core.tables.values import level_key, list_items


class Member(NamedTuple):
    name: str
    rows: int
    codes: list[int]
    """Those of the cells that hold it."""


def members_of(column: Column, cells: Categories) -> list[Member]:
    """Those that occur, commonest first. A list that has no item is a member of its own."""
    names: dict[str, str] = {}
    holders: dict[str, set[int]] = {}
    for code, label in enumerate(cells.labels):
        items = list_items(label, column.separator) if column.type == "list" else []
        for item in items or [label]:
            holders.setdefault(names.setdefault(level_key(item), item), set()).add(code)
    counts = cells.counts.tolist()
    members = [
        Member(name, sum(counts[code] for code in codes), [*codes])
        for name, codes in holders.items()
    ]
    return sorted((member for member in members if member.rows), key=lambda member: -member.rows)
