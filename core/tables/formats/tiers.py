"""A header of several rows, in which a name such as 2023 stands over a group of columns."""

from collections.abc import Sequence

from core.tables.cells.numbers import number_readings
from core.tables.formats.headerless import is_data
from core.tables.formats.rows import Row, count_filled, is_value, is_year

# Where the tiers may start and end, from the row that looks most like a header. Fewest first.
_WINDOWS = ((-1, 1), (0, 2), (-2, 1), (-1, 2), (0, 3))


def find_tiers(rows: Sequence[Row], at: int) -> tuple[range, list[str]] | None:
    """The header's rows and its joined names, if its lowest row cannot name the columns alone."""
    for start, stop in ((at + start, at + stop) for start, stop in _WINDOWS):
        if start < 0 or stop >= len(rows) or not (names := _names(rows[start:stop], rows[stop:])):
            continue
        # pandas gives the name of its index a row of its own.
        if not names[0] and rows[stop][:1] and rows[stop][0] and count_filled(rows[stop]) == 1:
            names[0], stop = rows[stop][0], stop + 1
        return range(start, stop), names
    return None


def _names(tiers: Sequence[Row], below: Sequence[Row]) -> list[str] | None:
    width = max(map(len, tiers))
    *upper, lowest = ([*tier, *[""] * (width - len(tier))] for tier in tiers)
    labels = [cell for cell in lowest if cell]
    is_title = any(not any(tier[1:]) for tier in upper)
    repeats = len(set(labels)) < len(labels)
    lacks_names = repeats or any(
        not cell and any(over) for cell, *over in zip(lowest, *upper, strict=True)
    )
    if is_title or not lacks_names or any(number_readings(c) and not is_year(c) for c in labels):
        return None
    for depth, tier in enumerate(upper):
        grouped = _spread(tier, upper[:depth], lowest)
        over_values = any(is_value(row[at]) for row in below[:5] for at in grouped if row[at:])
        if not (over_values or (repeats and len(grouped) > 1)):
            return None
    names = [
        " ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*upper, lowest, strict=True)
    ]
    named = [name for name in names if name]
    has_gap = any(cell and not name for cell, name in zip(below[0][1:], names[1:], strict=False))
    return None if len(set(named)) < len(named) or has_gap or is_data(lowest, below) else names


def _spread(tier: list[str], above: Sequence[Row], lowest: Row) -> list[int]:
    """Carries each name to the right within its group, and gives the columns that share one."""
    grouped = []
    for at in range(1, len(tier)):
        is_one_group = lowest[at - 1] and lowest[at] and all(r[at] == r[at - 1] for r in above)
        if is_one_group and tier[at - 1] and tier[at] in ("", tier[at - 1]):
            tier[at] = tier[at - 1]
            grouped.append(at)
    return grouped
