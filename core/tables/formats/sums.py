"""Which of some rows add up others, beyond what chance would give."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from core.base import Floats

USUAL = "<total>"  # Stands for every usual word for one.

# The odds against chance that are asked for: with a usual word, with none, and amid the data.
_ODDS_IF_NAMED, _ODDS, _ODDS_IF_ALONE = 20, 1e3, 1e6
_ODDS_OF_A_COPY = 3  # A group of one row proves little, until there are several.
_ROUNDING = 0.01  # The rows are often shown with fewer digits than were added up.


class Suspect(NamedTuple):
    row: int
    word: str
    """What makes its label like those of other totals."""
    column: int
    """Where that word stands."""
    text: str
    figures: Floats
    before: Floats
    """`moments` of all rows above it."""
    edge: Literal["first", "last"] | None = None
    """Among the rows that have figures."""

    @property
    def kind(self) -> tuple[str, int]:
        return self.word, self.column


class _Match(NamedTuple):
    suspect: Suspect
    odds: float
    addends: int


def moments(figures: Floats) -> Floats:
    """What is added up, in the last axis but one: each figure, its square, and 1."""
    known = np.nan_to_num(figures)
    return np.stack([known, known**2, ~np.isnan(figures)], axis=-2)


def totals_among(suspects: Sequence[Suspect], whole: Floats) -> list[Suspect]:
    """`whole` holds the table's moments. Totals stand below their rows, or else above them."""
    below = _sure_totals([s._replace(edge=None) if s.edge == "first" else s for s in suspects])
    if not (suspects and suspects[0].edge == "first"):
        return below
    mirrored = [
        s._replace(
            row=-s.row,
            before=whole - s.before - moments(s.figures),
            edge="last" if s.edge == "first" else None,
        )
        for s in reversed(suspects)
    ]
    rows = {-total.row for total in _sure_totals(mirrored)}
    return [s for s in suspects if s.row in rows] if len(rows) > len(below) else below


def _sure_totals(suspects: Sequence[Suspect]) -> list[Suspect]:
    """A row that adds up by chance spoils the sums after it, so its kind goes and all is redone."""
    while True:
        found = _adding_up(suspects)
        kinds: dict[tuple[str, int], list[_Match]] = defaultdict(list)
        for match in found:
            kinds[match.suspect.kind].append(match)
        tries = Counter(suspect.kind for suspect in suspects)
        doubted = (m for kind, m in kinds.items() if not _is_sure(m, tries[kind], len(kinds) > 1))
        if not (matches := next(doubted, None)):
            return [match.suspect for match in found]
        kind, last = matches[0].suspect.kind, suspects[-1]
        suspects = [suspect for suspect in suspects if suspect.kind != kind]
        if last.kind == kind and last.edge and tries[kind] > 1:  # It may still be one, unaided.
            suspects.append(last._replace(word=last.text))


def _is_sure(matches: list[_Match], tries: int, has_company: bool) -> bool:
    """Of all the rows that have one word in one column."""
    first, odds = matches[0].suspect, math.prod(match.odds for match in matches)
    if 2 * len(matches) <= tries:
        return False
    if first.word == USUAL or (first.edge and has_company):
        return odds >= _ODDS_IF_NAMED
    asked = _ODDS if first.edge or len(matches) > 1 else _ODDS_IF_ALONE
    return odds >= asked and sum(match.addends for match in matches) > 2


def _adding_up(suspects: Sequence[Suspect]) -> list[_Match]:
    """Totals do not count towards later ones."""
    found: list[_Match] = []
    totals = named = np.zeros(())
    starts = [totals]  # Where each group that is still open began.
    for suspect in suspects:
        items, own = suspect.before - totals, moments(suspect.figures)
        follows_total = bool(found) and found[-1].suspect.row == suspect.row - 1
        depths = range(len(starts) - 1, -1, -1)
        groups = {d: items - starts[d] for d in (depths if follows_total else (depths[0], 0))}
        if suspect.edge:
            groups[-1] = suspect.before - named
        named = named + own * (suspect.word == USUAL)
        for depth, group in groups.items():
            is_closing = follows_total and bool(suspect.edge) and len(starts) == 2 and not depth
            if odds := _odds(suspect, group) or _ODDS * (is_closing and _is_mean(suspect, group)):
                found.append(_Match(suspect, odds, int(group[2].max())))
                totals, starts[max(depth, 0) + 1 :] = totals + own, [items]
                break
        else:
            starts += [items + own] * (suspect.word == USUAL)  # It may be a mistaken subtotal.
    return found


def _is_mean(suspect: Suspect, group: Floats) -> bool:
    """A row of averages often follows the total."""
    given = ~np.isnan(suspect.figures)
    sums, _, counts = group[:, given]
    return counts.min() > 2 and np.allclose(suspect.figures[given] * counts, sums, rtol=_ROUNDING)


def _odds(suspect: Suspect, group: Floats) -> float:
    """Against its matching by chance, or 0 if it does not match. Some figures may be averages."""
    odds, filled, matched, is_sum = 1.0, 0, 0, False
    is_named = suspect.word == USUAL
    for figure, (total, squares, count) in zip(
        suspect.figures.tolist(), group.T.tolist(), strict=True
    ):
        if not figure or math.isnan(figure):
            continue
        filled += 1
        miss, size = abs(figure - total), abs(figure)
        if not miss <= _ROUNDING * size:
            continue
        unit = _last_place(figure)
        rounding = min(unit, 1) * (count + 1) / 2 * (is_named or unit < 1)
        if miss <= 1e-9 * size + rounding or (is_named and suspect.edge):
            matched += 1
            if squares > 0 and not math.isclose(total * total, squares):  # Not one row, copied.
                # More digits are harder to hit, and so is a sum of many rows of one sign.
                addends = min(total * total / squares, count)
                # A round total, such as 100%, may come from rows that are not round.
                step = min(unit, max(unit / 100, math.sqrt(_last_place(squares))))
                odds, is_sum = odds * size / max(step, 2 * miss) * addends**2, True
    if not (is_sum or matched == filled > 0):
        return 0
    if is_named and (suspect.edge or matched == filled):
        return max(odds, _ODDS_IF_NAMED if is_sum or suspect.edge else _ODDS_OF_A_COPY)
    return max(odds / filled, 1)


def _last_place(number: float) -> float:
    """That of its last digit other than zero: 10 for 840."""
    return 10.0 ** int(Decimal(f"{number:.12g}").normalize().as_tuple().exponent)
