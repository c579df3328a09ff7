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
    """Those that occur, commonest first."""
    counts = cells.counts.tolist()
    if column.type == "list":
        held = _holders(cells.labels, column.separator).items()
        members = [Member(item, sum(counts[code] for code in codes), codes) for item, codes in held]
    else:
        members = [Member(label, counts[code], [code]) for code, label in enumerate(cells.labels)]
    return sorted((member for member in members if member.rows), key=lambda member: -member.rows)


def _holders(lists: list[str], separator: str | None) -> dict[str, list[int]]:
    """The places of the lists that hold each item. One with no item stands for itself."""
    spellings: dict[str, str] = {}
    holders: dict[str, list[int]] = {}
    for place, text in enumerate(lists):
        items = {level_key(item): item for item in list_items(text, separator) or [text]}
        for key, item in items.items():
            holders.setdefault(spellings.setdefault(key, item), []).append(place)
    return holders
