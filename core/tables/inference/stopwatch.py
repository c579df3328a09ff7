"""Whether 48:45 is hours and minutes, or minutes and seconds as on a stopwatch."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from core.tables.columns import Form

_FIRST_FIELD = {
    2: r"^-?(?P<first>\d{1,6}):[0-5]\d$",
    3: r"^-?(?P<first>\d{1,6}):[0-5]\d:[0-5]\d(?:\.\d+)?$",
}
_TENTHS = r"^-?\d+:[0-5]\d\.\d+$"
_UNITS = r"(?i)\d ?[a-z]"
_IN_MINUTES = re.compile(r"(?i)(?<![a-z:])(mm?|min):(ss?|sec)")
_PADDED_HOUR = r"^0\d:[0-5]\d:[0-5]\d"
_FEW_HOURS = 3
_EVENING = 20


class Clocks:
    """The least and the greatest first field, among a column's cells of two fields and of three."""

    def __init__(self) -> None:
        self.extents: dict[int, tuple[int, int]] = {}
        self.has_tenths = False
        """As in 48:45.3, which only seconds have."""
        self.has_units = False
        self.has_padded_hours = False
        """As in 01:15:30, which is how clocks write them."""

    def add(self, texts: pa.Array) -> None:
        self.has_tenths |= _has(texts, _TENTHS)
        self.has_units |= _has(texts, _UNITS)
        self.has_padded_hours |= _has(texts, _PADDED_HOUR)
        for fields, pattern in _FIRST_FIELD.items():
            found = pc.extract_regex(texts, pattern).drop_null()
            if len(found):
                ends = pc.min_max(found.field("first").cast(pa.int64())).as_py().values()
                both = [*ends, *self.extents.get(fields, ())]
                self.extents[fields] = min(both), max(both)

    def are_minutes_first(self, header: str) -> bool:
        if self.has_tenths or _IN_MINUTES.search(header):
            return True
        if len(self.extents) < 2:
            return False
        short, long = self.extents[2], self.extents[3]
        # Hours are written only once there are any, so they take over where the minutes end.
        if short[1] < 60 and long[0] <= _FEW_HOURS:
            return True
        return _middle(short) > math.sqrt(60) * _middle(long)  # Whichever reading is nearer.

    def form(self, minutes_first: bool) -> Form | None:
        if self.has_tenths or self.has_units or 2 not in self.extents:
            return None
        if 3 not in self.extents:
            return "two_fields"
        parts_at_an_hour = minutes_first and self.extents[2][1] < 60 and self.extents[3][0] >= 1
        return "stopwatch" if parts_at_an_hour else None

    def are_lengths(self, header: str) -> bool:
        """Of cells that could all be times of day: only the first hour or two have seconds."""
        if _IN_MINUTES.search(header):
            return True
        if len(self.extents) < 2 or self.has_padded_hours:
            return False
        short, long = self.extents[2], self.extents[3]
        # Minutes that run into the twenties and stop short of 24 are the hours of a day.
        return 1 <= long[0] <= long[1] <= _FEW_HOURS < short[1] < _EVENING


def _has(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.match_substring_regex(texts, pattern).true_count)


def _middle(extent: tuple[int, int]) -> float:
    return math.sqrt((extent[0] + 0.5) * (extent[1] + 0.5))
