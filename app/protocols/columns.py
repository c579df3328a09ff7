"""Data frames, as both protocols send them, turned into the scorer's records."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from app.predictions.records import check_row_count
from app.settings import Config
from core.errors import InputError


def records_of(
    names: Sequence[str], columns: Sequence[list[Any]], config: Config
) -> list[dict[str, Any]]:
    check_distinct(names)
    for name, column in zip(names, columns, strict=True):
        if len(column) != len(columns[0]):
            raise invalid(
                f"'{name}' has {len(column):,} values, but '{names[0]}' has {len(columns[0]):,}. "
                "Send one value for each row in every column."
            )
    check_row_count(len(columns[0]) if columns else 0, config)
    rows = zip(*map(nan_as_missing, columns), strict=True)
    return [*map(dict, map(zip, repeat(names), rows))]


def nan_as_missing(values: list[Any]) -> list[Any]:
    """In a data frame, NaN is a missing value."""
    return [None if value != value else value for value in values]


def check_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        raise invalid(f"'{Counter(names).most_common(1)[0][0]}' is given twice. Send it once.")


def invalid(detail: str) -> InputError:
    return InputError("invalid_request", detail)
