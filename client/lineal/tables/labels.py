"""The columns in which a frame means labels, and the service would see numbers or dates."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from lineal.answers import Notice
from lineal.errors import LinealError
from lineal.tables.base import Table
from lineal.tables.cells import column_names

_HEAD = 100
_MOST_IN_A_URL = 6_000  # nginx takes a line of 8 KiB.
_MAY_BE_TYPED = re.compile(r"\d|^(true|false|t|f)$", re.IGNORECASE)
_TRUTH = re.compile("true|false|t|f", re.IGNORECASE)
# 20240304 may be a date, and the service keeps 007 by itself. `astype(str)` may write 7 as 7.0.
_CODE = re.compile(r"(?!(19|20)\d{6}$)-?(0|[1-9]\d*)(\.0)?")


def label_options(
    table: Table, given: Mapping[str, Any]
) -> tuple[dict[str, list[str]], list[Notice]]:
    """An upload's `text` and `category`, with what the caller has `given`, and its warnings."""
    own = {name: column_names(given[name]) for name in ("text", "category") if name in given}
    guessed = {} if "text" in own else _recurring_labels(table)
    levels = {name: _levels(table, name) for name in table.categoricals()}
    found = {
        "text": [*guessed, *(name for name in levels if _may_be_typed(levels[name]))],
        "category": [name for name in levels if {*map(type, levels[name])} & {int, float}],
    }
    if len(urlencode(found, doseq=True)) > _MOST_IN_A_URL:
        if "category" in own:
            return own, []
        raise LinealError(
            "too_many_labels",
            "Too many columns hold labels that look like numbers for one upload to name them. "
            "Start their labels with a letter, as in 'c1'. Or upload with `category=[]`, which "
            """makes them numbers, and give each {"as": "category"} under `columns` to train.""",
        )
    options = {name: [*own.get(name, ()), *found[name]] for name in found}
    return options, [_assumed(name) for name, are_codes in guessed.items() if are_codes]


def _recurring_labels(table: Table) -> dict[str, bool]:
    """The columns of text such as "1" or "T", and whether each is of whole numbers.

    Among typed columns, somebody made these text. A table of text alone was just never typed.
    """
    heads = {name: table.cells(name, _HEAD) for name in table.names}
    if all(isinstance(cell, str | None) for head in heads.values() for cell in head):
        return {}
    found, categoricals = {}, {*table.categoricals()}
    for name, head in heads.items():
        for pattern in (_CODE, _TRUTH):
            if name not in categoricals and _all_match(pattern, head):
                levels = _levels(table, name)
                if 0 < len(levels) <= table.rows / 2 and _all_match(pattern, [*levels]):
                    found[name] = pattern is _CODE
    return found


def _all_match(pattern: re.Pattern[str], cells: list[Any]) -> bool:
    return all(c is None or (isinstance(c, str) and pattern.fullmatch(c)) for c in cells)


def _levels(table: Table, name: str) -> set[object]:
    cells = (str(cell) if isinstance(cell, list | dict) else cell for cell in table.cells(name))
    return {*cells} - {None}


def _may_be_typed(levels: set[object]) -> bool:
    return any(isinstance(level, str) and _MAY_BE_TYPED.search(level) for level in levels)


def _assumed(name: str) -> Notice:
    message = (
        f"'{name}' is text, so its numbers were taken as labels. If they are quantities, "
        "convert them to numbers. A categorical gets no warning."
    )
    return {"code": "assumed_labels", "column": name, "message": message}
