"""Numbers as people write them: 1,234.50, 1.234,5, $12, 12 %, (3), 3-."""

import math
import re
import unicodedata
from decimal import Decimal

from core.tables.columns import DecimalMark

# Doubles tell whole numbers apart only up to here.
LARGEST_EXACT = 2**53
# Powers of ten. A small m is left out, since it is as often metres or minutes.
MAGNITUDES = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9}

_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[¢£¤¥\u20a0-\u20bf฿]|Rs\.?|kr\.?|zł|Kč"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|ZAR|KRW|SGD|HKD)"
)
_DRESSED = re.compile(
    rf"(?P<before>[-+]?) ?(?:(?P<prefix>{_CURRENCY}) ?)?(?P<inside>[-+]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?: ?(?P<suffix>%|{_CURRENCY}))?(?P<after>-?)"
)
_WITH_UNIT = re.compile(r"(.*[0-9]) ?((?:[^\W\d]|°)(?:[^\W\d]|[/°]){0,11}[23]?)")
_LIKE_A_POWER = re.compile(r"[0-9]+E[0-9]+")
_LOOKALIKES = str.maketrans("−–’", "--'")
_LONGEST = 400


def _digits_pattern(decimal: str, group: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+"
    indian = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return re.compile(rf"(?:\d+|{western}|{indian})(?:[{decimal}]\d*)?|[{decimal}]\d+")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
_UNDRESS = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


def parse_number(text: str, decimal: DecimalMark = ".", unit: str | None = None) -> float | None:
    """`decimal` settles only what could be read both ways, such as 1,234."""
    if unit:
        text = _plain_characters(text).removesuffix(unit).rstrip()
    readings = number_readings(text)
    return readings.get(decimal, next(iter(readings.values()), None))


def parse_magnitude(text: str, decimal: DecimalMark) -> float | None:
    """A number that may be cut short, as 1.2K is."""
    digits, suffix = split_unit(text) or (text, "")
    if suffix not in MAGNITUDES:
        return parse_number(text, decimal)
    number = float(Decimal(str(parse_number(digits, decimal))).scaleb(MAGNITUDES[suffix]))
    return number if math.isfinite(number) else None


def number_readings(text: str) -> dict[str, float]:
    """The value of the text under each decimal mark with which it makes sense."""
    if len(text) > _LONGEST:
        return {}
    text = _plain_characters(text)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _DRESSED.fullmatch(text[1:-1].strip() if bracketed else text)
    if not match:
        return {}
    sign = match["before"] + match["inside"] + match["after"] + "-" * bracketed
    if len(sign) > 1:
        return {}
    digits, exponent = match["digits"], match["exponent"] or ""
    readings = {
        mark: float(sign + digits.translate(_UNDRESS[mark]) + exponent)
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(digits)
    }
    return {mark: value for mark, value in readings.items() if math.isfinite(value)}


def has_percent_sign(text: str) -> bool:
    return "%" in _plain_characters(text)


def currency_of(text: str) -> str | None:
    match = _DRESSED.fullmatch(_plain_characters(text))
    sign = match and (match["prefix"] or match["suffix"])
    return sign if sign != "%" else None


def split_unit(text: str) -> tuple[str, str] | None:
    """The number and the unit in a measure such as "12.5 kg"."""
    match = _WITH_UNIT.fullmatch(_plain_characters(text)) if len(text) <= _LONGEST else None
    return (match[1], match[2]) if match and number_readings(match[1]) else None


def is_code(text: str) -> bool:
    """Whether this would lose something as a number: leading zeros, its last digits, or an E."""
    if _LIKE_A_POWER.fullmatch(text):  # Programs write a power with a sign or a point: 1E+05.
        return True
    if not (text.isascii() and text.isdigit()) or len(text) == 1:
        return False
    return text[0] == "0" or len(text) > 16 or int(text) >= LARGEST_EXACT


def _plain_characters(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
