"""What follows a column's numbers: a unit, a percent sign, or a magnitude as in 1.2K."""

from statistics import median
from typing import NamedTuple

from core.tables.cells.numbers import (
    MAGNITUDES,
    currency_of,
    has_percent_sign,
    parse_number,
    split_unit,
)
from core.tables.inference.census import Census
from core.tables.inference.kinds import FRACTIONS, Kind

FEW_LEVELS = 20


class Mixture(NamedTuple):
    """A suffix that only some of a column's numbers have."""

    suffix: str
    is_one_scale: bool
    """False where many numbers of each sort are of different sizes, as 5% and 0.07 are."""


def shared_unit(census: Census) -> str | None:
    """The unit of measurements such as "12.5 kg". A few whole ones stay levels: "36 months"."""
    if len(census.measures) != 1:
        return None
    [(unit, kinds)] = census.measures.items()
    is_measured = _has_fractions(census) or census.sample.distinct > FEW_LEVELS
    return unit if is_measured and not kinds[Kind.CODE] else None


def has_magnitudes(census: Census) -> bool:
    """As in 1.2K beside 900, but not in kelvins throughout, a 4K screen or house number 12B."""
    suffixes = set(census.measures)
    if not suffixes or not suffixes <= MAGNITUDES.keys():
        return False
    if any(currency_of(measure[0]) for measure in map(split_unit, census.sample.texts) if measure):
        return True
    if suffixes == {"K"} and not census.count(Kind.WHOLE, *FRACTIONS):
        return False
    has_thousands = not suffixes.isdisjoint("kK")
    return _has_fractions(census) or (has_thousands and census.sample.distinct > FEW_LEVELS)


def are_percentages(census: Census) -> bool:
    signed = sum(count for text, count in census.sample.counts.items() if has_percent_sign(text))
    return signed > census.sample.counts.total() / 2


def mixture(census: Census, suffix: str) -> Mixture | None:
    if not any(text.endswith(suffix) for text in census.sample.texts):
        return None
    sizes: dict[bool, list[float]] = {True: [], False: []}
    for text in census.sample.texts:
        if number := parse_number(text, unit=suffix):  # Zero is the same in any unit.
            sizes[text.endswith(suffix)].append(abs(number))
    fewer, more = sorted(sizes.values(), key=len)
    if not fewer:
        return None
    return Mixture(suffix, len(fewer) < len(more) / 10 or 0.1 < median(fewer) / median(more) < 10)


def _has_fractions(census: Census) -> bool:
    return any(kinds[kind] for kinds in census.measures.values() for kind in FRACTIONS)
