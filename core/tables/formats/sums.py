"""Which of some rows add up those above them, beyond what chance would give."""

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
    """`whole` holds the table's moments.

    A row that adds up by chance spoils the sums after it, so the earliest goes and all is redone.
    """
    while True:
        found = _adding_up(suspects, whole)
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


def _adding_up(suspects: Sequence[Suspect], whole: Floats) -> list[_Match]:
    """Totals do not count towards later ones."""
    found: list[_Match] = []
    totals, named = np.zeros_like(whole), np.zeros_like(whole)
    starts = [np.zeros_like(whole)]  # Where each group that is still open began.
    for suspect in suspects:
        items, own = suspect.before - totals, moments(suspect.figures)
        follows_total = bool(found) and found[-1].suspect.row == suspect.row - 1
        depths = range(len(starts) - 1, -1, -1)
        groups = {d: items - starts[d] for d in (depths if follows_total else (depths[0], 0))}
        if suspect.edge == "last":
            groups[-1] = suspect.before - named
        elif suspect.edge:
            others = (moments(s.figures) for s in suspects[1:] if s.word == USUAL)
            groups = {0: whole - own, -1: whole - sum(others, own)}
        named = named + own * (suspect.word == USUAL)
        for depth, group in groups.items():
            if odds := _odds(suspect, group):
                found.append(_Match(suspect, odds, int(group[2].max())))
                totals, starts[max(depth, 0) + 1 :] = totals + own, [items]
                break
        else:
            starts += [items + own] * (suspect.word == USUAL)  # It may be a mistaken subtotal.
    return found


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
        unit = 10.0 ** int(Decimal(f"{figure:.12g}").normalize().as_tuple().exponent)
        rounding = min(unit, 1) * (count + 1) / 2 * (is_named or unit < 1)
        if miss <= 1e-9 * size + rounding or (is_named and suspect.edge):
            matched += 1
            if squares > 0 and not math.isclose(total * total, squares):  # Not one row, copied.
                # More digits are harder to hit, and so is a sum of many rows of one sign.
                addends = min(total * total / squares, count)
                odds, is_sum = odds * size / max(unit, 2 * miss) * addends**2, True
    if not (is_sum or matched == filled > 0):
        return 0
    if is_named and (suspect.edge or matched == filled):
        return max(odds, _ODDS_IF_NAMED)
    return max(odds / filled, 1)
