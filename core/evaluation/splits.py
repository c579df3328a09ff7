"""Deals rows into folds: seeded, stratified by class, by time or by group.

Rows are put in order by their content before they are shuffled, so the folds, and with them the
chosen λ, do not depend on the order of the file.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.data import Bools, Ints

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
class Dealer:
    """Every array has an entry for each row of the table."""

    order: Ints
    """Row numbers, sorted by the rows' content."""
    seed: int
    classes: Ints | None = None
    times: Ints | None = None
    groups: Ints | None = None
    """Like `times`: the rank of each row's value among the distinct ones, and -1 for a gap."""

    def folds(self, among: Bools, count: int) -> Split:
        """By time, each fold trains on all that came before it."""
        fold_of_row = np.where(among, np.int8(ALWAYS), np.int8(UNUSED))
        rows, places = self._places(among)
        if self.times is not None:
            fold_of_row[rows] = (places * (count + 1)).astype(np.int8) - 1
        elif self.groups is not None:
            fold_of_row[rows] = places * count
        else:
            fold_of_row[rows] = np.resize(np.arange(count, dtype=np.int8), len(rows))
        present = np.flatnonzero(np.bincount(fold_of_row[among] - ALWAYS)) + ALWAYS
        folds = []
        for held_out in present[present != ALWAYS].tolist():
            usable = present < held_out if self.times is not None else present != held_out
            if usable.any():
                folds.append(Fold(tuple(present[usable].tolist()), held_out))
        return Split(fold_of_row, folds)

    def holdout(self, among: Bools, share: float) -> Split:
        fold_of_row = np.where(among, np.int8(ALWAYS), np.int8(UNUSED))
        rows, places = self._places(among)
        if self.times is not None or self.groups is not None:
            held_out = rows[places >= min(1 - share, places.max(initial=0))]
        else:
            count = max(1, round(share * len(rows)))
            held_out = rows[((np.arange(count) + 0.5) * (len(rows) / count)).astype(np.intp)]
        fold_of_row[held_out] = 0
        is_split = len(held_out) and (fold_of_row == ALWAYS).any()
        return Split(fold_of_row, [Fold((ALWAYS,), 0)] if is_split else [])

    def for_tuning(self, among: Bools) -> Split:
        rows = int(among.sum())
        split = self.folds(among, FOLDS if rows >= FEWEST_ROWS else rows)
        if split.folds or (self.times is None and self.groups is None):
            return split
        return Dealer(self.order, self.seed, self.classes).for_tuning(among)  # One time or group.

    def _places(self, among: Bools) -> tuple[Ints, np.ndarray]:
        """The rows that may be held out: shuffled, or by time or group with a place in 0..1."""
        random = np.random.default_rng(self.seed)
        rows = self.order[among[self.order]]
        ranks = self.times if self.times is not None else self.groups
        if ranks is not None:
            rows = rows[ranks[rows] >= 0]
            _, which, sizes = np.unique(ranks[rows], return_inverse=True, return_counts=True)
            turn = np.arange(len(sizes)) if ranks is self.times else random.permutation(len(sizes))
            middles = np.empty(len(sizes))
            middles[turn] = (np.cumsum(sizes[turn]) - sizes[turn] / 2) / len(rows)
            return rows, middles[which]
        random.shuffle(rows)
        if self.classes is not None:
            # A class's only row must stay, or no model could learn that the class exists.
            rows = rows[np.bincount(self.classes[rows])[self.classes[rows]] > 1]
            rows = rows[np.argsort(self.classes[rows], kind="stable")]
        return rows, np.empty(0)
