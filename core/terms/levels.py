"""Encoders of categories, whose terms are sparse."""

from fractions import Fraction
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from core.base import Floats, FrozenModel, Ints
from core.tables.values import level_key
from core.terms.numeric import Numeric, crossed
from core.terms.parts import PAIR, Cells, Part, Values
from core.terms.term import Entries, Expansion, Regressor, Row

RARE = "(rare)"


def key_of(label: str) -> str:
    """How labels match. Each half of a pair is its own key, since either may be a gap."""
    return PAIR.join(map(level_key, label.split(PAIR))) if PAIR in label else level_key(label)


class Levels(FrozenModel):
    """An indicator for each label."""

    kind: Literal["levels"] = "levels"
    part: Part
    labels: tuple[str, ...]
    shares: tuple[float, ...]
    """Each label's share of the training rows."""
    references: tuple[str, ...] = ()
    """Known levels that have no term."""
    pooled: tuple[str, ...] = ()
    """Rare levels, which share the last term."""
    otherwise: Literal["average", "nothing"] = "average"
    """The effect of any other level."""

    @model_validator(mode="after")
    def _one_share_each(self) -> Self:
        if len(self.shares) != len(self.labels):
            raise ValueError("there must be one share for each label")
        return self

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.part,)

    @property
    def terms(self) -> list[Regressor]:
        names = (self.part.name, *self.part.columns[1:])
        column = ":".join(self.part.columns)

        def term(label: str) -> Regressor:
            halves = zip(names, label.split(PAIR, len(names) - 1), strict=False)
            return Regressor(
                ":".join(f"{name}={half or '(missing)'}" for name, half in halves), column
            )

        return [*map(term, self.labels)]

    @cached_property
    def slots(self) -> dict[str, int]:
        """The slot of each known level, by its key."""
        named = self.labels[:-1] if self.pooled else self.labels
        return (
            {key_of(label): slot for slot, label in enumerate(named)}
            | dict.fromkeys(map(key_of, self.pooled), len(self.labels) - 1)
            | dict.fromkeys(map(key_of, self.references), len(self.labels))
        )

    @property
    def unseen_slot(self) -> int:
        return len(self.labels) + 1

    @property
    def is_own(self) -> bool:
        """Whether these are a category's own levels, and not something that we derived."""
        is_plain = self.part.view == "level" and self.part.paired_with is None
        return is_plain and self.otherwise == "average"

    def slot(self, label: str) -> int:
        return self.slots.get(key_of(label), self.unseen_slot)

    def slots_of(self, cells: Cells) -> Ints:
        keys = cells.parts[self.part]
        slots: Ints = np.array([*map(self.slot, keys.labels)], dtype=np.int32).take(keys.codes)
        return slots

    def row(self, values: Values) -> Row:
        return [(self.slot(self.part.of_row(values)), 1.0)]

    def encode(self, cells: Cells) -> Entries:
        return Entries(self.slots_of(cells))

    def slot_weights(self, coefficients: Floats) -> Floats:
        nothing = np.zeros(coefficients.shape[1])
        unseen = np.dot(self.shares, coefficients) if self.otherwise == "average" else nothing
        return np.vstack([coefficients, nothing, unseen])

    def expansions(self) -> list[Expansion]:
        return [{term: Fraction(1)} for term in self.terms]


class Slopes(FrozenModel):
    """A number's own slope within each level."""

    kind: Literal["slopes"] = "slopes"
    number: Numeric
    levels: Levels

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.number.part, self.levels.part)

    @property
    def terms(self) -> list[Regressor]:
        number = self.number.terms[0]
        return [crossed(number, level) for level in self.levels.terms]

    def row(self, values: Values) -> Row:
        return [(self.levels.row(values)[0][0], self.number.row(values)[0][1])]

    def encode(self, cells: Cells) -> Entries:
        return Entries(self.levels.slots_of(cells), amounts=self.number.encode(cells)[0])

    def slot_weights(self, coefficients: Floats) -> Floats:
        return self.levels.slot_weights(coefficients)

    def expansions(self) -> list[Expansion]:
        shift = -Fraction(self.number.origin)
        pairs = zip(self.terms, self.levels.terms, strict=True)
        return [{slope: Fraction(1), level: shift} for slope, level in pairs]
