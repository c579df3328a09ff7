"""From a census of its cells to a column's type."""

from collections import Counter
from typing import NamedTuple

from core.tables.cells.words import leading_quantity
from core.tables.columns import ColumnType
from core.tables.inference.calendars import month_languages
from core.tables.inference.census import Census
from core.tables.inference.headings import NumericDates, are_row_labels, names_an_id, numeric_dates
from core.tables.inference.kinds import DATES, FRACTIONS, Kind, kind_of
from core.tables.inference.prose import missing_among_answers, text_type
from core.tables.inference.suffixes import FEW_LEVELS, Mixture, has_magnitudes, mixture, shared_unit

_KINDS_OF: dict[ColumnType, tuple[Kind, ...]] = {
    "number": (Kind.WHOLE, Kind.CODE, *FRACTIONS),
    "boolean": (Kind.BOOLEAN,),
    "date": (*DATES, Kind.DOTTED_TIME),
    "time": (Kind.TIME, Kind.DOTTED_TIME),
    "duration": (Kind.DURATION, Kind.BARE_UNIT, Kind.TIME),
    "list": (Kind.LIST,),
}
_STRAY_SHARE = 0.1


class Verdict(NamedTuple):
    type: ColumnType
    kinds: Counter[Kind]
    """What speaks for the column's decimal mark or date order."""
    separator: str | None = None
    unit: str | None = None
    magnitudes: bool = False
    mixture: Mixture | None = None
    numeric_dates: NumericDates | None = None
    """Of a `number`, these are dates that it may be."""
    languages: tuple[str, ...] = ()
    gap_words: tuple[str, ...] = ()


def column_type(header: str, census: Census, *, keep_text: bool) -> Verdict:
    if not census.filled:
        return Verdict("number", Counter())
    verdict = None if keep_text and census.is_text else _typed(header, census)
    mixed = None
    if verdict and verdict.type == "number":
        mixed = mixture(census, verdict.unit or "%")
    if verdict and (not mixed or mixed.is_one_scale):
        return verdict._replace(mixture=mixed)
    name, separator = text_type(header, census.sample)
    missing = () if keep_text else missing_among_answers(census.sample)
    return Verdict(name, Counter(), separator, mixture=mixed, gap_words=missing)


def _typed(header: str, census: Census) -> Verdict | None:
    counts = {name: census.count(*kinds) for name, kinds in _KINDS_OF.items()}
    if census.kinds[Kind.WORDS] and (languages := month_languages(census.sample)):
        return Verdict("date", census.kinds, languages=languages)
    measures = sum(census.measures.values(), Counter[Kind]())
    are_amounts = bool(measures) and _has_few_strays(counts["number"] + measures.total(), census)
    if are_amounts and has_magnitudes(census):
        return Verdict("number", census.kinds + measures, magnitudes=True)
    likeliest = max(counts, key=counts.__getitem__)
    dates = numeric_dates(header, census.sample, census.extremes) if likeliest == "number" else None
    # Ahead of the test for numbers, since Unix nanoseconds have as many digits as a code.
    if (
        dates
        and dates.is_sure
        and not names_an_id(header)
        and _has_few_strays(counts["number"], census)
    ):
        return Verdict("date", census.kinds, numeric_dates=dates)
    if _fits(likeliest, counts[likeliest], census):
        if likeliest == "number" and are_row_labels(header, census.sample):
            return Verdict("id", Counter())
        if likeliest == "time" and census.clocks.are_lengths(header):
            return Verdict("duration", census.kinds)
        return Verdict(likeliest, census.kinds, numeric_dates=dates)
    if are_amounts and (unit := shared_unit(census)):
        return Verdict("number", census.kinds + measures, unit=unit)
    return None


def _fits(name: ColumnType, count: int, census: Census) -> bool:
    if not count or not _has_few_strays(count, census):
        return False
    if not census.is_text and name != "number":
        return True
    match name:
        case "number":
            return not census.kinds[Kind.CODE] or census.count(*FRACTIONS) > 0
        case "boolean":  # A column of only F is more likely a sex or a grade.
            spellings = {text.lower() for text in census.sample.texts}
            return {"t", "f"} <= spellings or not spellings.isdisjoint({"true", "false"})
        case "duration":
            return census.kinds[Kind.DURATION] > 0
    return True


def _has_few_strays(count: int, census: Census) -> bool:
    strays = census.filled - count - census.count(Kind.MISSING_WORD, Kind.NOT_FINITE)
    if not strays:
        return True
    words = {text: n for text, n in census.sample.counts.items() if kind_of(text) is Kind.WORDS}
    if census.sample.distinct <= FEW_LEVELS:
        # Among 0, 1, 2 and 3+, the last is a level like the others.
        if any(n > 1 and leading_quantity(text) is not None for text, n in words.items()):
            return False
    elif len(words) <= 2 and strays == census.kinds[Kind.WORDS] < count:
        return True  # One word throughout, such as "absent", is this file's word for missing.
    return strays <= max(_STRAY_SHARE * (count + strays), count >= 3)
