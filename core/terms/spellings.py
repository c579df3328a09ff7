"""Which spellings are levels of their own, though only their case differs, as mW and MW do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.base import Floats
from core.settings import Settings
from core.tables.cells.words import ANSWERS
from core.tables.columns import Column
from core.terms.census import Census
from core.terms.parts import MISSING, Cells, Part, key_of

_LONGEST_SYMBOL = 4
_FEWEST_ROWS = 3  # Of a spelling, for its rows to show anything.
_FALSE_ALARMS = 1e-3  # The chance of parting any spellings of a column that all behave alike.
_SMALLEST_EFFECT = 0.005  # For each row not of the commonest spelling: about 0.1 deviations.


def rival_spellings(spellings: Iterable[str]) -> dict[str, list[str]]:
    """Those that share a key, by that key."""
    by_key = defaultdict[str, list[str]](list)
    for spelling in spellings:
        by_key[key_of(spelling)].append(spelling)
    return {key: sorted(group) for key, group in by_key.items() if len(group) > 1}


def cased_classes(rows: Counter[str], match_case: bool | None) -> frozenset[str]:
    """A target's keys whose case counts. Nothing but their spelling can tell."""
    rivals = rival_spellings(rows)
    if match_case is not None:
        return frozenset(rivals if match_case else ())

    def is_unit(spelling: str) -> bool:  # No slip of the shift key writes mW again and again.
        is_turned = len(spelling) == 2 and spelling[0].islower() and spelling[1].isupper()
        return is_turned and rows[spelling] >= _FEWEST_ROWS

    return frozenset(
        key
        for key, group in rivals.items()
        if _are_only_symbols(key, group, rows) or (key not in ANSWERS and any(map(is_unit, group)))
    )


def _are_only_symbols(key: str, group: Sequence[str], counts: Counter[str]) -> bool:
    """As AA, Aa and aa are: without their case, the column would say nothing."""
    is_symbol = len(key) <= _LONGEST_SYMBOL and key not in ANSWERS
    return is_symbol and len(group) == len(counts) - (MISSING in counts)


@dataclass(frozen=True)
class Rivals:
    """The spellings of the features that share a key. The target shows whether they differ."""

    settled: dict[str, frozenset[str]]
    """By column, the keys whose case counts whatever the target shows."""
    open: dict[Part, dict[str, list[str]]]
    classes: int

    @classmethod
    def of(
        cls, features: Sequence[Column], census: Census, settings: Settings, classes: int
    ) -> Self:
        settled, still_open = {}, {}
        for column in features:
            part, asked = Part(column=column.name, view="level"), settings.of(column.name)
            if column.type not in ("category", "id") or asked.match_case is False:
                continue
            rivals = rival_spellings(counts := census[part])
            if asked.match_case or any(_are_only_symbols(*one, counts) for one in rivals.items()):
                settled[column.name] = frozenset(rivals)
            elif rivals:
                still_open[part] = rivals
        return cls(settled, still_open, classes)

    @np.errstate(all="ignore")
    def sums(self, cells: Cells, y: Floats, counts: Floats | None) -> Floats:
        """A row for each open spelling: its rows in each class, or its Σ1, Σy and Σy²."""
        counts, blocks = np.ones(len(y)) if counts is None else counts, []
        for part, rivals in self.open.items():
            spellings = (spelling for group in rivals.values() for spelling in group)
            places = {spelling: place for place, spelling in enumerate(spellings)}
            (codes, labels), size = cells.parts[part], len(places) + 1
            at = np.array([places.get(label, size - 1) for label in labels], np.intp)[codes]
            if self.classes:
                by_class = at * self.classes + y.astype(np.intp)
                block = np.bincount(by_class, counts, size * self.classes).reshape(size, -1)
            else:
                block = np.column_stack([np.bincount(at, counts * y**p, size) for p in range(3)])
            blocks.append(block[:-1])
        return np.concatenate(blocks, dtype=float)

    def cased(self, sums: Floats | None) -> Mapping[str, frozenset[str]]:
        """By column, the keys whose case counts. `sums` is of all rows, if any is open."""
        found, start = dict(self.settled), 0
        for part, rivals in self.open.items():
            assert sums is not None
            chances = {
                key: _chance_if_alike(sums[start : (start := start + len(group))], self.classes)
                for key, group in rivals.items()
            }
            level = _FALSE_ALARMS / len(rivals)
            found[part.column] = frozenset(key for key, p in chances.items() if p < level)
        return found


@np.errstate(all="ignore")
def _chance_if_alike(sums: Floats, classes: int) -> float:
    """The p-value of a G-test or an analysis of variance; 1 if the difference is slight."""
    from scipy import special  # Loaded late, to keep the serving process small.

    rows = sums.sum(axis=1) if classes else sums[:, 0]
    sums, rows = sums[rows >= _FEWEST_ROWS], rows[rows >= _FEWEST_ROWS]
    if (freedom := len(rows) - 1) < 1:
        return 1.0
    if classes:
        totals = sums.sum(axis=0)
        statistic = 2 * special.rel_entr(sums, np.outer(rows, totals / rows.sum())).sum()
        chance = special.chdtrc(freedom * (np.count_nonzero(totals) - 1), statistic)
    else:
        statistic = _between_means(*sums.T)
        chance = special.fdtrc(freedom, rows.sum() - len(rows), statistic / freedom)
    return float(chance) if statistic > _SMALLEST_EFFECT * (rows.sum() - rows.max()) else 1.0


def _between_means(rows: Floats, total: Floats, squares: Floats) -> float:
    """Σ (mean − grand mean)² / its variance, which a few rows that agree by luck cannot shrink."""
    means, within = total / rows, squares - total**2 / rows
    overall = (squares.sum() - total.sum() ** 2 / rows.sum()) / (rows.sum() - 1)
    rounding = 1e-13 * squares.sum() / rows.sum()
    least = max(within.sum() / (rows.sum() - len(rows)), overall / 20, rounding)
    precision = rows / np.maximum(within / (rows - 1), least)
    return float(precision @ (means - precision @ means / precision.sum()) ** 2)
