"""Numbers that their heading shows to be something else: row labels, or dates."""

import re

from core.tables.cells.dates import date_from_number
from core.tables.cells.numbers import parse_number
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
_DATE = re.compile(r"(?i:(^|[\W_])(date|datum|fecha)($|[\W_])|^day$)|[a-z]Date$")
_WHOLE = re.compile(r"[-+]?\d+([.,]0)?")


def heading(position: int, header: str) -> str:
    """Only the first column is unnamed on purpose. Another is an id if it counts the rows."""
    return header.strip() or ("#" if position else "")


def is_telling(header: str) -> bool:
    return bool(names_an_id(header) or _ROW_NUMBER.fullmatch(header) or _DATE.search(header))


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


def are_dates(header: str, numbers: DistinctSample) -> bool:
    """A spreadsheet's day counts from 1954 to 2064, or dates such as 20240304."""
    if not _DATE.search(header):
        return False
    values = [value for text in numbers.texts if (value := parse_number(text)) is not None]
    return bool(values) and all(
        (20_000 <= value <= 60_000 or 19e6 <= value < 21e6) and date_from_number(value)
        for value in values
    )
