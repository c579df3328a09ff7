"""Numbers that are not quantities: sentinels that mean missing, and codes that name a level."""

import re

import numpy as np

from core.profile.variables import Quantities

_NINES = re.compile(r"-?9{2,}[78]?(\.9+|\.0)|-9\.0")
_CODE_WORDS = {"id", "code", "category", "class", "subclass", "type", "group", "cluster"} | {
    *("zip", "zipcode", "postcode", "region", "district", "zone", "segment", "sku")
}
_COUNT_WORDS = {"n", "num", "number", "count", "size", "total", "per", "of", "lines"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def sentinel(numbers: Quantities) -> tuple[float, int] | None:
    """A repeated value at one end that stands apart from the rest, and how many rows hold it."""
    distinct, counts = numbers.tally
    if len(distinct) < 4:
        return None
    for end, others in ((0, slice(1, None)), (-1, slice(-1))):
        value, rest = float(distinct[end]), distinct[others]
        distance = min(abs(value - float(rest[0])), abs(value - float(rest[-1])))
        width = float(rest[-1]) - float(rest[0])
        is_nines = bool(_NINES.fullmatch(str(value)))
        if counts[end] < (1 if is_nines and distance > 10 * width else 3):
            continue
        is_round = value != 0 and value % 100 == 0
        stands_apart = distance > width / 2 if is_nines else is_round and distance > 2 * width
        # The one negative among many amounts. If it is just one below them, it must be common.
        is_impossible = value < 0 <= rest[0] and value.is_integer() and len(rest) > 10
        if stands_apart or (is_impossible and (distance > 1 or counts[0] > 2 * counts[1])):
            return value, int(counts[end])
    return None


def looks_like_codes(name: str, numbers: Quantities) -> bool:
    """Repeated whole numbers under a name such as "zip", or with no order in their frequencies."""
    distinct, counts = numbers.tally
    if not 3 <= len(distinct) <= counts.sum() / 2 or (distinct % 1).any() or distinct[0] < 0:
        return False
    words = [word.lower() for word in _WORD.findall(name)]
    if not _COUNT_WORDS.isdisjoint(words):
        return False
    if words and words[-1] in _CODE_WORDS:
        return True
    # The frequencies of a quantity rise to a peak and fall. Those of codes jump about.
    steps = np.diff(np.sqrt(counts))
    signs = np.sign(steps[np.abs(steps) > 2.5])  # Over three standard errors.
    turns = np.count_nonzero(np.diff(signs))
    is_compact = len(distinct) <= 50 and distinct[-1] <= 4 * len(distinct)
    return bool(is_compact and turns >= max(4, len(distinct) / 3))
