"""Dates, with or without a time of day. An offset from UTC is dropped, or applied."""

import re
from datetime import UTC, datetime, time, timedelta

from core.tables.cells.clocks import parse_time
from core.tables.cells.months import MONTH_NAMES, folded, in_english
from core.tables.columns import DateOrder, EpochUnit

USUAL_FIRST_YEAR = 1950
MICROSECONDS_IN: dict[EpochUnit, float] = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}

_MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES, start=1)
    for spelling in (name, name[:3], name[:4])
}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]{3,9})"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_BREAK = r"[-/., ]{1,2}"
_CLOCK = (
    r"(?:(?:t|,? | at )(?P<clock>\d[\d:.,]*(?: ?[ap]\.?m\.?)?) ?(?:z|utc|gmt)?"
    r" ?(?:(?P<sign>[-+])(?P<hours>[01]\d)(?::?(?P<minutes>[0-5]\d))?)?)?"
)
_LAYOUTS = [
    re.compile(_WEEKDAY + layout + _CLOCK, re.ASCII)
    for layout in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<second>\d\d?)(?P=mark){_YEAR}",
        r"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)",  # But 1.2.10 is a version.
        rf"{_DAY}(?: of |{_BREAK})?{_MONTH}(?:{_BREAK})?{_YEAR}",
        rf"{_MONTH}{_BREAK}{_DAY}{_BREAK}{_YEAR}",
        rf"(?P<year>\d{{4}}){_BREAK}{_MONTH}{_BREAK}{_DAY}",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_MONTH}{_BREAK}(?P<year>\d{{4}})",
    )
]
_YEAR_FIRST = re.compile(r"(\d\d)([-/.])\d\d\2\d\d(?!\d)", re.ASCII)
_LONGEST = 64
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)


def parse_date(
    text: str,
    order: DateOrder | None,
    first_year: int = USUAL_FIRST_YEAR,
    local_clock: bool = False,
    languages: tuple[str, ...] = (),
) -> datetime | None:
    """Without an order, a date that could be read both ways is not read."""
    if order == "ymd" and (found := year_first(text, first_year, local_clock)):
        return found
    readings = date_readings(text, first_year, local_clock)
    if languages and not readings and len(text) <= _LONGEST:
        readings = date_readings(in_english(text, languages), first_year, local_clock)
    if order in ("dmy", "mdy"):
        return readings.get(order)
    dates = set(readings.values())
    return dates.pop() if len(dates) == 1 else None


def year_first(
    text: str, first_year: int = USUAL_FIRST_YEAR, local_clock: bool = False
) -> datetime | None:
    """A date such as 24-03-15, taken as 15 March 2024."""
    match = _YEAR_FIRST.match(text)
    if not match:
        return None
    return parse_date(
        f"{_full_year(match[1], first_year)}{text[2:]}", None, local_clock=local_clock
    )


def date_readings(
    text: str, first_year: int = USUAL_FIRST_YEAR, local_clock: bool = False
) -> dict[DateOrder, datetime]:
    """The date under each order of day and month with which the text makes sense."""
    if len(text) > _LONGEST:
        return {}
    text = folded(text)
    match = next(filter(None, (layout.fullmatch(text) for layout in _LAYOUTS)), None)
    if not match:
        return {}
    parts = match.groupdict("")
    year = _full_year(parts["year"], first_year)
    if local_clock:
        parts["sign"] = ""
    if "first" in parts:
        day_first = _assemble(parts, year, month=parts["second"], day=parts["first"])
        month_first = _assemble(parts, year, month=parts["first"], day=parts["second"])
    else:
        day_first = month_first = _assemble(parts, year, parts["month"], parts.get("day", "1"))
    readings: dict[DateOrder, datetime | None] = {"dmy": day_first, "mdy": month_first}
    return {order: date for order, date in readings.items() if date}


def date_from_number(number: float) -> datetime | None:
    """By its size: a year, a spreadsheet's day count, 20240304, or Unix seconds or milliseconds."""
    try:
        if 1000 <= number < 3000 and number.is_integer():
            return datetime(int(number), 1, 1)
        if 0 < number < 1e5:
            return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        if 1e7 <= number < 1e8:
            return datetime.strptime(f"{number:.0f}", "%Y%m%d")
        if number >= 1e8:
            return _UNIX_EPOCH + timedelta(seconds=number if number < 1e11 else number / 1000)
    except (ValueError, OverflowError):
        pass
    return None


def unix_time(number: float, unit: EpochUnit) -> datetime | None:
    try:
        return _UNIX_EPOCH + timedelta(microseconds=round(number * MICROSECONDS_IN[unit]))
    except OverflowError:
        return None


def without_zone(moment: datetime, local_clock: bool) -> datetime:
    if not moment.tzinfo:
        return moment
    return (moment if local_clock else moment.astimezone(UTC)).replace(tzinfo=None)


def _full_year(digits: str, first_year: int) -> int:
    return int(digits) if len(digits) > 2 else first_year + (int(digits) - first_year) % 100


def _assemble(parts: dict[str, str], year: int, month: str, day: str) -> datetime | None:
    clock = parse_time(parts["clock"]) if parts["clock"] else time()
    if clock is None:
        return None
    try:
        local = datetime.combine(datetime(year, _MONTHS.get(month) or int(month), int(day)), clock)
        if not parts["sign"]:
            return local
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return local + offset if parts["sign"] == "-" else local - offset
    except (ValueError, OverflowError):
        return None
