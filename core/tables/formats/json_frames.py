"""One JSON object that holds a whole table, as pandas and others write it."""

import re
from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

from core.base import Notice
from core.tables.cells.spelling import quoted
from core.tables.cells.words import level_key
from core.tables.formats.raw import column_names, unreadable

Record: TypeAlias = dict[str, Any]

# A row number, a Unix time or a date. Four digits may be a year, and so the name of a column.
_ROW_LABEL = re.compile(r"(?!(19|20)\d\d$)-?\d+|\d{4}-\d\d-\d\d.*")


def records_in(table: Record, lists: Collection[str], notices: list[Notice]) -> list[Any] | None:
    """None if the object is itself a record. `lists` are columns that are known to hold arrays."""
    members = list(table.values())
    arrays = [m for m in members if isinstance(m, list) and m and isinstance(m[0], dict)]
    if len(arrays) == 1:  # Such as {"rows": [...]}.
        return arrays[0]
    match table:
        case {"columns": list(columns), "data": [] | [list(), *_] as rows}:
            names = column_names([_name(column) for column in columns], notices)
            return _labelled(names, rows, table.get("index"))
    if not members or _holds_one_list(table, lists):
        return None
    if all(isinstance(member, list) for member in members):
        if len(set(map(len, members))) > 1:
            lengths = ", ".join(f"{quoted(key)} {len(table[key])}" for key in list(table)[:20])
            raise unreadable(f"The JSON's columns differ in length: {lengths}. Pad them with null.")
        return _labelled(list(table), list(map(list, zip(*members, strict=True))), None)
    if all(isinstance(member, dict) and member.keys() == members[0].keys() for member in members):
        outer, inner = list(table), list(members[0])
        along = [[member[key] for key in inner] for member in members]
        across = list(map(list, zip(*along, strict=True)))
        if _are_rows(outer, along, inner, across, notices):
            return _labelled(inner, along, outer)
        return _labelled(outer, across, inner)
    return None


def _holds_one_list(table: Record, lists: Collection[str]) -> bool:
    known = set(map(level_key, lists))
    arrays = [cells for key, cells in table.items() if level_key(key) in known]
    return any(type(cells) is list and list not in map(type, cells) for cells in arrays)


def _are_rows(
    outer: list[str],
    along: list[list[Any]],
    inner: list[str],
    across: list[list[Any]],
    notices: list[Notice],
) -> bool:
    """Whether the outer keys label rows. A column holds one kind of value; rows are numbered."""
    as_rows = (_are_uniform(across), _are_row_labels(outer), _are_positions(outer))
    as_columns = (_are_uniform(along), _are_row_labels(inner), _are_positions(inner))
    if as_rows == as_columns:
        message = (
            f"The JSON's outer keys, such as {quoted(outer[0])}, were taken to name columns. "
            "If they name rows, write the table as an array of records."
        )
        notices.append(Notice(code="assumed_orientation", message=message))
    return as_rows > as_columns


def _are_uniform(columns: Iterable[list[Any]]) -> bool:
    return all(
        len({float if kind is int else kind for kind in map(type, cells)} - {type(None)}) < 2
        for cells in columns
    )


def _are_row_labels(keys: list[str]) -> bool:
    return _are_positions(keys) or all(map(_ROW_LABEL.fullmatch, keys))


def _are_positions(keys: list[Any]) -> bool:
    return all(str(key) == str(at) for at, key in enumerate(keys))


def _labelled(names: list[str], rows: list[Any], index: object) -> list[Record]:
    """An index that says more than the rows' order is an unnamed first column, as in a CSV."""
    for at, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise unreadable(f"Row {at} of the JSON's data is no array of {len(names)} values.")
    records = [dict(zip(names, row, strict=True)) for row in rows]
    if not isinstance(index, list) or len(index) != len(rows) or _are_positions(index):
        return records
    return [{"": _name(label)} | record for label, record in zip(index, records, strict=True)]


def _name(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, list) else str(label)
