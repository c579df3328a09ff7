"""What one cell's text could be."""

import re
from enum import Enum, auto
from functools import lru_cache

from core.tables.cells.clocks import parse_duration, parse_time
from core.tables.cells.dates import date_readings, year_first
from core.tables.cells.numbers import is_code, number_readings
from core.tables.cells.series import ISO_DATE, USUAL_CLOCK
from core.tables.cells.words import BOOLEANS, MISSING_WORDS


class Kind(Enum):
    MISSING_WORD = auto()
    WHOLE = auto()
    CODE = auto()  # 007
    POINT = auto()  # 2.5 or 1,234,567: a number only with a decimal point
    COMMA = auto()  # 2,5 or 1.234.567
    EITHER_WITH_POINT = auto()  # 1.234
    EITHER_WITH_COMMA = auto()  # 1,234
    NOT_FINITE = auto()
    BOOLEAN = auto()
    DATE = auto()  # The same date whichever of day and month comes first
    DAY_FIRST = auto()
    MONTH_FIRST = auto()
    EITHER_FIRST = auto()
    YEAR_FIRST = auto()  # 99-03-15
    TIME = auto()
    DOTTED_TIME = auto()  # 10.05.00 is both a time and a date
    DURATION = auto()
    BARE_UNIT = auto()  # 5m or 3D: a duration only among others
    LIST = auto()
    WORDS = auto()


FRACTIONS = (Kind.POINT, Kind.COMMA, Kind.EITHER_WITH_POINT, Kind.EITHER_WITH_COMMA)
DATES = (Kind.DATE, Kind.DAY_FIRST, Kind.MONTH_FIRST, Kind.EITHER_FIRST, Kind.YEAR_FIRST)


def _fraction(decimal: str, group: str) -> str:
    whole = f"([0-9]{{1,30}}|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}}){{1,9}})"
    signs = "$€£" if decimal == "." else "€"
    return f"^-?[{signs}]?{whole}[{decimal}][0-9]+([eE][-+]?[0-9]{{1,2}})?%?$"


def _date(first: str, second: str) -> str:
    return f"^{first}[-/.]{second}[-/.][12][0-9]{{3}}{USUAL_CLOCK}$"


_MONTH, _ONLY_DAY = "(0?[1-9]|1[0-2])", "(1[3-9]|2[0-9]|3[01])"

# The commonest kinds, for many cells at once. The first pattern that matches holds.
PATTERNS = {
    Kind.WHOLE: r"^-?[$€£]?(0|[1-9][0-9]{0,14})%?$",
    Kind.EITHER_WITH_POINT: r"^-?[$€£]?[1-9][0-9]{0,2}\.[0-9]{3}%?$",
    Kind.EITHER_WITH_COMMA: r"^-?€?[1-9][0-9]{0,2},[0-9]{3}%?$",
    Kind.POINT: _fraction(".", ","),
    Kind.COMMA: _fraction(",", "."),
    Kind.CODE: r"^(0[0-9]+|[0-9]{17,})$",
    Kind.DATE: "|".join([ISO_DATE, *(_date(f"0?{n}", f"0?{n}") for n in range(1, 13))]),
    Kind.DAY_FIRST: _date(_ONLY_DAY, _MONTH),
    Kind.MONTH_FIRST: _date(_MONTH, _ONLY_DAY),
    Kind.EITHER_FIRST: _date(_MONTH, _MONTH),
    Kind.TIME: r"^([01]?[0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$",
}

_NOT_FINITE = re.compile(r"[-+]?(inf|infinity|∞|[\d.]+e\+?\d{3,})")
_BARE_UNIT = re.compile(r"-?[\d.]+ ?[mdsw]|p[\d.]+[dw]")
_DIGIT = re.compile(r"\d")
_LONGEST = 400


def kind_of(text: str) -> Kind:
    """The kind of a trimmed cell."""
    return _kind_of(text) if len(text) <= _LONGEST else Kind.WORDS


@lru_cache(maxsize=1 << 14)
def _kind_of(text: str) -> Kind:
    lower = text.lower()
    if lower in MISSING_WORDS:
        return Kind.MISSING_WORD
    if lower in BOOLEANS:
        return Kind.BOOLEAN
    if kind := _number_kind(text):
        return kind
    if _NOT_FINITE.fullmatch(lower):
        return Kind.NOT_FINITE
    return (_calendar_kind(lower) if _DIGIT.search(text) else None) or Kind.WORDS


def _number_kind(text: str) -> Kind | None:
    readings = number_readings(text)
    if len(readings) < 2:
        return {".": Kind.POINT, ",": Kind.COMMA}.get("".join(readings))
    if readings["."] == readings[","]:
        return Kind.CODE if is_code(text) else Kind.WHOLE
    if "," in text and ("$" in text or "£" in text):
        return Kind.POINT
    return Kind.EITHER_WITH_COMMA if "," in text else Kind.EITHER_WITH_POINT


def _calendar_kind(text: str) -> Kind | None:
    dates = date_readings(text)
    if parse_time(text) is not None:
        return Kind.DOTTED_TIME if dates else Kind.TIME
    if len(dates) == 1:
        return Kind.DAY_FIRST if "dmy" in dates else Kind.MONTH_FIRST
    if dates:
        return Kind.DATE if dates["dmy"] == dates["mdy"] else Kind.EITHER_FIRST
    if year_first(text):
        return Kind.YEAR_FIRST
    if parse_duration(text) is not None:
        return Kind.BARE_UNIT if _BARE_UNIT.fullmatch(text) else Kind.DURATION
    return None
