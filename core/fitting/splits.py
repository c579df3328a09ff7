"""Deals rows into folds: seeded, stratified by class, by time or by group. Copies stay together.

Rows are put in order by their content before they are shuffled, so the folds, and with them the
chosen λ, do not depend on the order of the file.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.base import Bools, Floats, Ints

UNUSED = -2
"""The fold of a row that takes no part."""
ALWAYS = -1
"""The fold of a row that is never held out."""

FOLDS = 5
FEWEST_ROWS = 20
"""Below this, λ is chosen leaving one row out at a time, and there is no validation."""


class Fold(NamedTuple):
    training: tuple[int, ...]
    held_out: int


class Split(NamedTuple):
    fold_of_row: Ints
    folds: list[Fold]

    def training_rows(self, fold: Fold) -> Bools:
        return np.isin(self.fold_of_row, fold.training)

    def held_out_rows(self, fold: Fold) -> Bools:
        held_out: Bools = self.fold_of_row == fold.held_out
        return held_out


@dataclass(frozen=True)
class Splitter:
    """Every array has an entry for each row of the table."""

    order: Ints
    """Row numbers, sorted by the rows' content."""
    seed: int
    classes: Ints | None = None
    times: Ints | None = None
    groups: Ints | None = None
    """Like `times`: the rank of each row's value among the distinct ones, and -1 for none."""
    copies: Ints | None = None
    """The first row of which each row is a copy, or itself."""

    @property
    def shuffles(self) -> bool:
        return self.times is None and self.groups is None

    def shuffling(self) -> "Splitter":
        return replace(self, times=None, groups=None)

    def originals(self, among: Bools) -> Bools:
        """These rows, with one of each set of copies."""
        if self.copies is None:
            return among
        rows, chosen = np.flatnonzero(among), np.zeros_like(among)
        chosen[rows[np.unique(self.copies[rows], return_index=True)[1]]] = True
        return chosen

    def folds(self, among: Bools, count: int) -> Split:
        """By time, the folds share the later half, and each trains on all that came before it.

        A model of less than half the rows may not have seen a whole season.
        """
        fold_of_row = np.where(among, np.int8(ALWAYS), np.int8(UNUSED))
        if self.times is not None:
            rows, which, sizes = self._blocks(among, self.times)
            fold_of_row[rows] = np.maximum(np.floor((2 * _middles(sizes) - 1) * count), ALWAYS)[
                which
            ]
        elif self.groups is not None:
            rows, which, sizes = self._blocks(among, self.groups)
            fold_of_row[rows] = _even_folds(sizes, self._turns(len(sizes)), count)[which]
        else:
            rows = self._shuffled(among)
            fold_of_row[rows] = np.arange(len(rows), dtype=rows.dtype) % count
            self._follow_originals(fold_of_row, among)
        return self._split(fold_of_row)

    def holdout(self, among: Bools, share: float) -> Split:
        fold_of_row = np.where(among, np.int8(ALWAYS), np.int8(UNUSED))
        if self.times is not None:
            rows, which, sizes = self._blocks(among, self.times)
            middles = _middles(sizes)
            fold_of_row[rows[middles[which] >= min(1 - share, middles.max(initial=0))]] = 0
        elif self.groups is not None:
            rows, which, sizes = self._blocks(among, self.groups)
            fold_of_row[rows[_nearest_share(sizes, self._turns(len(sizes)), share)[which]]] = 0
        elif len(rows := self._shuffled(among)):
            count = max(1, round(share * len(rows)))
            fold_of_row[rows[((np.arange(count) + 0.5) * (len(rows) / count)).astype(np.intp)]] = 0
            self._follow_originals(fold_of_row, among)
        return self._split(fold_of_row)

    def for_tuning(self, among: Bools) -> Split:
        rows = int(self.originals(among).sum())
        split = self.folds(among, FOLDS if rows >= FEWEST_ROWS else rows)
        if self.shuffles:
            return split
        if self.classes is not None:
            # The loss on a class that a fold has not seen has no bound, and would swamp the rest.
            for fold in split.folds:
                is_new = ~np.isin(self.classes, np.unique(self.classes[split.training_rows(fold)]))
                split.fold_of_row[split.held_out_rows(fold) & is_new] = ALWAYS
        split = self._split(split.fold_of_row)
        return split if split.folds else self.shuffling().for_tuning(among)

    def _follow_originals(self, fold_of_row: Ints, among: Bools) -> None:
        if self.copies is not None:
            originals, by_copy = self.originals(among), np.empty_like(fold_of_row)
            by_copy[self.copies[originals]] = fold_of_row[originals]
            fold_of_row[among] = by_copy[self.copies[among]]

    def _split(self, fold_of_row: Ints) -> Split:
        present = [k for k in range(ALWAYS, fold_of_row.max() + 1) if (fold_of_row == k).any()]
        folds = [
            Fold(
                tuple(k for k in present if k < held_out or (k > held_out and self.times is None)),
                held_out,
            )
            for held_out in present
            if held_out != ALWAYS
        ]
        return Split(fold_of_row, [fold for fold in folds if fold.training])

    def _shuffled(self, among: Bools) -> Ints:
        """The rows that may be held out, class after class."""
        rows = self.order[self.originals(among)[self.order]]
        np.random.default_rng(self.seed).shuffle(rows)
        if self.classes is None:
            return rows
        # A class's only row must stay, or no model could learn that the class exists.
        rows = rows[np.bincount(self.classes[rows])[self.classes[rows]] > 1]
        return rows[np.argsort(self.classes[rows], kind="stable")]

    def _blocks(self, among: Bools, ranks: Ints) -> tuple[Ints, Ints, Ints]:
        """The rows that have a time or group, which of those each has, and the size of each."""
        rows = np.flatnonzero(among & (ranks >= 0))
        _, which, sizes = np.unique(ranks[rows], return_inverse=True, return_counts=True)
        return rows, which, sizes

    def _turns(self, count: int) -> Ints:
        return np.random.default_rng(self.seed).permutation(count)


def _middles(sizes: Ints) -> Floats:
    """Where each block's middle lies among all rows, from 0 to 1."""
    return np.asarray((np.cumsum(sizes) - sizes / 2) / sizes.sum())


def _even_folds(sizes: Ints, turns: Ints, count: int) -> Ints:
    """Each group's fold: the largest go first, each to the fold with the fewest rows."""
    fold_of_group, rows = np.zeros(len(sizes), np.int8), [0] * count
    for group in turns[np.argsort(-sizes[turns], kind="stable")].tolist():
        fold_of_group[group] = fold = rows.index(min(rows))
        rows[fold] += int(sizes[group])
    return fold_of_group


def _nearest_share(sizes: Ints, turns: Ints, share: float) -> Bools:
    """Takes each group in turn that brings the share nearer, or else the smallest."""
    taken, wanted = np.zeros(len(sizes), dtype=bool), share * sizes.sum()
    for group in turns.tolist():
        if sizes[group] < 2 * wanted:
            taken[group], wanted = True, wanted - sizes[group]
    if len(sizes) and not taken.any():
        taken[sizes.argmin()] = True
    return taken
