"""Terms of categories, whose regressors are sparse."""

from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from core.base import Floats, Ints
from core.terms.effects import Effect, Lookup, Surface
from core.terms.numeric import Numeric
from core.terms.parts import MISSING, PAIR, Cells, Part, Slots, key_of
from core.terms.term import Entries, Expansion, Regressor, Term

RARE = "(rare)"


class Levels(Term):
    """An indicator for each label. Two more slots stand for the references and for new levels."""

    kind: Literal["levels"] = "levels"
    part: Part
    labels: tuple[str, ...]
    shares: tuple[float, ...]
    """Each label's share of the training rows."""
    references: tuple[str, ...] = ()
    """Known levels that have no regressor."""
    pooled: tuple[str, ...] = ()
    """Rare levels, which share the last regressor."""
    otherwise: Literal["average", "nothing"] = "average"
    """The effect of any other level."""
    only_recurring: bool = False
    """Whether these are just the exact values that recur, of a date or a list."""

    @model_validator(mode="after")
    def _one_share_each(self) -> Self:
        if len(self.shares) != len(self.labels) or (self.pooled and not self.labels):
            raise ValueError("there must be one share for each label, and a label for those pooled")
        return self

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.part,)

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def regressors(self) -> list[Regressor]:
        names = (self.part.name, *self.part.columns[1:])
        column = ":".join(self.part.columns)

        def name(label: str) -> str:
            halves = zip(names, label.split(PAIR, len(names) - 1), strict=False)
            return ":".join(f"{name}={half or '(missing)'}" for name, half in halves)

        return [Regressor(name(label), column) for label in self.labels]

    @cached_property
    def slots(self) -> Slots:
        by_key = (
            {key_of(label): slot for slot, label in enumerate(self._named)}
            | dict.fromkeys(map(key_of, self.pooled), self.width - 1)
            | dict.fromkeys(map(key_of, self.references), self.width)
        )
        return Slots(by_key, unseen=self.width + 1)

    def encode(self, cells: Cells) -> Entries:
        return Entries(self.slots.of_column(cells.parts[self.part]))

    def effect(self, coefficients: Floats) -> Lookup:
        nothing = np.zeros(coefficients.shape[1])
        unseen = np.dot(self.shares, coefficients) if self.otherwise == "average" else nothing
        is_own = self.part.view == "level" and self.is_main_effect
        return Lookup(self.part, self.slots, np.vstack([coefficients, nothing, unseen]), is_own)

    @property
    def is_main_effect(self) -> bool:
        return super().is_main_effect and not self.only_recurring

    @property
    def examples(self) -> list[str]:
        is_as_written = self.is_main_effect or self.part.separator is not None  # Not a JSON array.
        if self.part.view != "level" or not is_as_written:
            return []
        share = dict(zip(self._named, self.shares, strict=False))
        share |= dict.fromkeys(self.references, 1 - sum(self.shares))
        return sorted(share.keys() - {MISSING}, key=lambda level: (-share[level], level))

    def penalty_scales(self, deviations: Floats) -> Floats:
        return np.ones(self.width)

    def added_as(self, place: int) -> str | None:
        if self.labels[place] == MISSING:
            return "missing-value indicator"
        return None if self.part.view == "level" else f"{self.part.view} indicator"

    @property
    def bins(self) -> list[str]:
        """The names of what `tally` counts, but for the last."""
        return [*self.labels, "".join(self.references[:1])]

    def tally(self, cells: Cells) -> Ints:
        return np.bincount(self.encode(cells).slots, minlength=self.slots.unseen + 1)

    @property
    def _named(self) -> tuple[str, ...]:
        return self.labels[:-1] if self.pooled else self.labels


class Slopes(Term):
    """A number's own slope within each level."""

    kind: Literal["slopes"] = "slopes"
    number: Numeric
    levels: Levels

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.number.part, self.levels.part)

    @property
    def width(self) -> int:
        return self.levels.width

    @property
    def regressors(self) -> list[Regressor]:
        return [*map(self.number.regressors[0].times, self.levels.regressors)]

    def encode(self, cells: Cells) -> Entries:
        return Entries(self.levels.encode(cells).slots, amounts=self.number.encode(cells)[0])

    def effect(self, coefficients: Floats) -> Effect:
        return Surface(self.levels.effect(coefficients), self.number.line(np.ones(1)))

    @property
    def from_zero(self) -> Self:
        return self.model_copy(update={"number": self.number.unshifted})

    def expansions(self) -> list[Expansion]:
        shift = -Fraction(self.number.origin)
        pairs = zip(self.regressors, self.levels.regressors, strict=True)
        return [{slope: Fraction(1), level: shift} for slope, level in pairs]
