"""From a census of its cells to a column's type."""

from collections import Counter
from typing import NamedTuple

from core.tables.cells.words import leading_quantity
from core.tables.columns import ColumnType
from core.tables.inference.census import Census
from core.tables.inference.headings import are_dates, are_row_labels
from core.tables.inference.kinds import Kind, kind_of
from core.tables.inference.prose import text_type

_FRACTIONS = (Kind.POINT, Kind.COMMA, Kind.EITHER_WITH_POINT, Kind.EITHER_WITH_COMMA)
_KINDS_OF: dict[ColumnType, tuple[Kind, ...]] = {
    "number": (Kind.WHOLE, Kind.CODE, *_FRACTIONS),
    "boolean": (Kind.BOOLEAN,),
    "date": (Kind.DATE, Kind.DAY_FIRST, Kind.MONTH_FIRST, Kind.EITHER_FIRST, Kind.DOTTED_TIME),
    "time": (Kind.TIME, Kind.DOTTED_TIME),
    "duration": (Kind.DURATION, Kind.BARE_UNIT, Kind.TIME),
    "list": (Kind.LIST,),
}
_STRAY_SHARE = 0.1
_FEW_LEVELS = 20


class Verdict(NamedTuple):
    type: ColumnType
    kinds: Counter[Kind]
    """What speaks for the column's decimal mark or date order."""
    separator: str | None = None
    unit: str | None = None
    numeric_dates: bool = False


def column_type(header: str, census: Census) -> Verdict:
    if not census.filled:
        return Verdict("number", Counter())
    counts = {name: census.count(*kinds) for name, kinds in _KINDS_OF.items()}
    likeliest = max(counts, key=counts.__getitem__)
    if _fits(likeliest, counts[likeliest], census):
        if likeliest == "number" and are_row_labels(header, census.sample):
            return Verdict("id", Counter())
        if likeliest == "number" and are_dates(header, census.sample):
            return Verdict("date", census.kinds, numeric_dates=True)
        return Verdict(likeliest, census.kinds)
    if unit := _shared_unit(census):
        return Verdict("number", census.kinds + census.measures[unit], unit=unit)
    name, separator = text_type(header, census.sample)
    return Verdict(name, Counter(), separator)


def _fits(name: ColumnType, count: int, census: Census) -> bool:
    if not count or not _has_few_strays(count, census):
        return False
    if not census.is_text and name != "number":
        return True
    match name:
        case "number":
            return not census.kinds[Kind.CODE] or census.count(*_FRACTIONS) > 0
        case "boolean":  # A column of only F is more likely a sex or a grade.
            spellings = {text.lower() for text in census.sample.texts}
            return {"t", "f"} <= spellings or not spellings.isdisjoint({"true", "false"})
        case "duration":
            return census.kinds[Kind.DURATION] > 0
    return True


def _has_few_strays(count: int, census: Census) -> bool:
    strays = census.filled - count - census.count(Kind.GAP_WORD, Kind.NOT_FINITE)
    if not strays:
        return True
    words = {text: n for text, n in census.sample.counts.items() if kind_of(text) is Kind.WORDS}
    if census.sample.distinct <= _FEW_LEVELS:
        # Among 0, 1, 2 and 3+, the last is a level like the others.
        if any(n > 1 and leading_quantity(text) is not None for text, n in words.items()):
            return False
    elif len(words) <= 2 and strays == census.kinds[Kind.WORDS] < count:
        return True  # One word throughout, such as "absent", is this file's way to write a gap.
    return strays <= max(_STRAY_SHARE * (count + strays), count >= 3)


def _shared_unit(census: Census) -> str | None:
    """The unit of measurements such as "12.5 kg". A few whole ones stay levels: "36 months"."""
    if len(census.measures) != 1:
        return None
    [(unit, kinds)] = census.measures.items()
    is_measured = any(kinds[kind] for kind in _FRACTIONS) or census.sample.distinct > _FEW_LEVELS
    if kinds[Kind.CODE] or not is_measured:
        return None
    count = kinds.total() + census.count(*_KINDS_OF["number"])
    return unit if _has_few_strays(count, census) else None
