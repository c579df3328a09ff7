"""Numbers that their heading shows to be something else: row labels, or dates."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from core.tables.cells.dates import MICROSECONDS_IN, date_from_number
from core.tables.cells.numbers import parse_number
from core.tables.columns import EpochUnit, Form
from core.tables.inference.sample import DistinctSample

_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(customer|user|order|row|record)id$"
    r"|(^|[\W_])((tele)?phone|fax)([\W_]?(no|number))?$)|[a-z](Id|ID)$"
)
_ROW_NUMBER = re.compile(
    r"#|index|idx|key|row|row[\W_]?names?|obs"
    r"|(row|record|obs|serial|s|sl|sr)?[\W_]*(no|nr|number)\.?",
    re.IGNORECASE,
)
_UNNAMED = re.compile(r"|Unnamed: \d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
# These match a heading's words, in lower case with a space between them.
_DATE = re.compile(r"\b(date|datetime|\w*datum|fecha|dob|birthday|birthdate)\b|^day$|ed on$")
_DATED = re.compile(r"\b(sold|paid|born|sent|due|made|built|left|seen|held|bought) on$")
_SO_FAR = re.compile(r"\w to date\b")  # "Sales to date" are amounts.
_MAYBE_DATE = re.compile(
    r"\w (on|at)$|\b(timestamp|ts|dt|time|when|created|updated|modified|since|until|due)$"
)
_BIRTH = re.compile(r"birth|\b(born|dob)\b|geburt|naissance|nacimiento|nascimento|nascita")
_AHEAD = re.compile(r"matur|expir|expect|\b(due|end|ends|until|renewal|retirement)\b")
_WHOLE = re.compile(r"[-+]?\d+([.,]0)?")
_DATE_AND_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d")
FIRST_DAY_COUNT = 20_000
_MICROSECONDS_A_YEAR = 365.25 * 86_400e6


def heading(position: int, header: str) -> str:
    """Only the first column is unnamed on purpose. Another is an id if it counts the rows."""
    return header.strip() or ("#" if position else "")


def is_telling(header: str) -> bool:
    return bool(names_an_id(header) or _ROW_NUMBER.fullmatch(header))


def names_an_id(header: str) -> bool:
    return bool(_UNNAMED.fullmatch(header) or _ID.search(header))


def are_row_labels(header: str, numbers: DistinctSample) -> bool:
    if not (is_telling(header) and numbers.rows > 1 and numbers.is_unique):
        return False
    if not all(map(_WHOLE.fullmatch, numbers.texts)):
        return False
    # An "index" or a "number" may well be a measurement, unless it just counts the rows.
    counts_rows = all(0 <= (parse_number(text) or 0) <= 2 * numbers.rows for text in numbers.texts)
    return names_an_id(header) or bool(_ROW_NUMBER.fullmatch(header) and counts_rows)


class NumericDates(NamedTuple):
    unit: EpochUnit | None
    """None for a spreadsheet's day counts, and for dates such as 20240304."""
    is_sure: bool
    """False where they could as well be amounts."""
    form: Form | None = None


def numeric_dates(
    header: str, numbers: DistinctSample, plain: Sequence[float]
) -> NumericDates | None:
    """Day counts from 1954 to 2064, dates such as 20240304, or Unix times up to 2100."""
    words = _words(header)
    is_named = bool(_DATE.search(words) or _DATED.search(words))
    if not (is_named or _MAYBE_DATE.search(words)):
        return None
    is_named &= not _SO_FAR.search(words)
    if not (values := [*plain, *(x for x in map(parse_number, numbers.texts) if x is not None)]):
        return None
    if all(
        (FIRST_DAY_COUNT <= x <= 60_000 or 19e6 <= x < 21e6) and date_from_number(x) for x in values
    ):
        forms: set[Form] = {"day_count" if x < 1e6 else "yyyymmdd" for x in values}
        return NumericDates(None, is_named, forms.pop() if len(forms) == 1 else None)
    return _unix_times(values, is_named)


def _unix_times(values: Sequence[float], is_named: bool) -> NumericDates | None:
    if all(_DATE_AND_HOUR.fullmatch(f"{value:.0f}") for value in values):
        return None  # 2024030112 is no time in 2034.
    for unit, microseconds in MICROSECONDS_IN.items():
        first, last = (
            1970 + end(values) * microseconds / _MICROSECONDS_A_YEAR for end in (min, max)
        )
        if not (1900 < first <= last < 2100 and (first < 1960 or last > 1980)):
            continue
        if is_named:
            starts_at_zero = 1970 <= first < 1971  # As amounts and lengths of time do.
            return NumericDates(unit, not starts_at_zero)
        # Numbers of twelve digits or more that all fall in recent years are no amounts.
        return NumericDates(unit, unit != "s") if first > 1995 else None
    return None


def names_births(header: str) -> bool:
    return bool(_BIRTH.search(_words(header)))


def looks_ahead(header: str) -> bool:
    return bool(_AHEAD.search(_words(header)))


def _words(header: str) -> str:
    return _HUMP.sub(" ", header).strip().lower()
