"""The decimal mark and the order of day and month: from a column, its neighbours or the caller."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from core.errors import InputError
from core.tables.cells.dates import date_readings, year_first
from core.tables.cells.spelling import quoted
from core.tables.columns import DateOrder, DecimalMark
from core.tables.inference.kinds import Kind

Choice = TypeVar("Choice")

DECIMAL_SIGNS: dict[DecimalMark, Kind] = {".": Kind.POINT, ",": Kind.COMMA}
ORDER_SIGNS: dict[DateOrder, Kind] = {"dmy": Kind.DAY_FIRST, "mdy": Kind.MONTH_FIRST}


@dataclass(frozen=True)
class Doubt:
    """A column that can be read in two ways. It is an error only if it lasts to the last row."""

    name: str
    problem: str

    def error(self) -> InputError:
        return InputError("ambiguous_column", f"In column '{self.name}', {self.problem}", self.name)


def shown_by(kinds: Counter[Kind], signs: Mapping[Choice, Kind]) -> Choice | None:
    """The convention that nine in ten of the telling cells follow."""
    telling = sum(kinds[kind] for kind in signs.values())
    return next((way for way, kind in signs.items() if kinds[kind] > 0.9 * telling), None)


def agreed(choices: Iterable[Choice | None]) -> Choice | None:
    made = {choice for choice in choices if choice is not None}
    return made.pop() if len(made) == 1 else None


def decimal_doubt(
    name: str, kinds: Counter[Kind], data: Mapping[Kind, str], delimiter: str | None
) -> Doubt | None:
    """For a column whose mark nothing shows. A point is the rule, except where semicolons are."""
    is_mixed = kinds[Kind.POINT] and kinds[Kind.COMMA]
    doubtful = {
        Kind.EITHER_WITH_POINT: is_mixed or delimiter == ";",
        Kind.EITHER_WITH_COMMA: is_mixed or delimiter not in (",", None),
    }
    for kind, in_doubt in doubtful.items():
        if in_doubt and kinds[kind]:
            return Doubt(
                name,
                f"{quoted(data[kind])} could have a decimal mark or a thousands separator. "
                "Set `decimal` to '.' or ','.",
            )
    return None


def order_doubt(name: str, kinds: Counter[Kind], data: Mapping[Kind, str]) -> Doubt | None:
    """For a column whose order nothing shows."""
    remedy = "Set `date_order` to dmy or mdy."
    if kinds[Kind.DAY_FIRST] and kinds[Kind.MONTH_FIRST]:
        day_first, month_first = (quoted(data[kind]) for kind in ORDER_SIGNS.values())
        return Doubt(name, f"{day_first} is day first but {month_first} is month first. {remedy}")
    if kinds[Kind.EITHER_FIRST]:
        example = quoted(data[Kind.EITHER_FIRST])
        return Doubt(name, f"{example} could be day first or month first. {remedy}")
    return None


def year_doubt(name: str, texts: Sequence[str]) -> Doubt | None:
    """Days range more widely than years do, so the year is last if that puts dates closer."""
    readings = {text: dates for text in texts if (dates := date_readings(text))}
    turned = [date for text in readings if (date := year_first(text))]
    if not turned or len(turned) < len(readings):
        return None
    for order in ORDER_SIGNS:
        usual = [dates[order] for dates in readings.values() if order in dates]
        if len(usual) > 0.9 * len(turned) and max(usual) - min(usual) <= max(turned) - min(turned):
            return None
    example = quoted(next(iter(readings)))
    return Doubt(
        name, f"{example} could have its year first or last. Set `date_order` to ymd, dmy or mdy."
    )
