"""The encoder of free text and of lists: how often each word or item occurs."""

from fractions import Fraction
from functools import cached_property
from typing import Literal

import numpy as np

from core.base import Floats, FrozenModel
from core.terms.parts import Cells, Part, Values
from core.terms.term import Entries, Expansion, Regressor, Row


class Tokens(FrozenModel):
    """Tokens that training did not see count for nothing."""

    kind: Literal["tokens"] = "tokens"
    part: Part
    vocabulary: tuple[str, ...]

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.part,)

    @property
    def terms(self) -> list[Regressor]:
        column = self.part.column
        return [Regressor(f"{column} has {token}", column) for token in self.vocabulary]

    @cached_property
    def slots(self) -> dict[str, int]:
        return {token: slot for slot, token in enumerate(self.vocabulary)}

    def row(self, values: Values) -> Row:
        slots = self.slots
        return [(slots[token], 1.0) for token in self.part.of_row(values) if token in slots]

    def encode(self, cells: Cells) -> Entries:
        bags, known = cells.parts[self.part], self.slots
        slots = np.array([known.get(token, -1) for token in bags.labels], np.int32)[bags.codes]
        return Entries(slots[slots >= 0], bags.rows[slots >= 0])

    def slot_weights(self, coefficients: Floats) -> Floats:
        return coefficients

    def expansions(self) -> list[Expansion]:
        return [{term: Fraction(1)} for term in self.terms]
