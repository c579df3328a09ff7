"""The term of free text and of lists: how often each word or item occurs."""

from functools import cached_property
from typing import Literal

import numpy as np

from core.base import Floats, Ints
from core.terms.effects import Bag, Effect
from core.terms.parts import MISSING, Cells, Part
from core.terms.term import Entries, Regressor, Term


class Tokens(Term):
    """Tokens that training did not see count for nothing."""

    kind: Literal["tokens"] = "tokens"
    part: Part
    vocabulary: tuple[str, ...]

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.part,)

    @property
    def width(self) -> int:
        return len(self.vocabulary)

    @property
    def regressors(self) -> list[Regressor]:
        column = self.part.column
        return [Regressor(f"{column} has {token}", column) for token in self.vocabulary]

    @cached_property
    def slots(self) -> dict[str, int]:
        return {token: slot for slot, token in enumerate(self.vocabulary)}

    def encode(self, cells: Cells) -> Entries:
        return Entries(*cells.parts[self.part].known(self.slots))

    def effect(self, coefficients: Floats) -> Effect:
        return Bag(self.part, self.slots, coefficients)

    @property
    def examples(self) -> list[str]:
        return list(self.vocabulary) if self.part.view == "items" else []

    def penalty_scales(self, deviations: Floats) -> Floats:
        return np.ones(self.width)

    @property
    def bins(self) -> list[str]:
        """The names of what `tally` counts, but for the last."""
        return [*self.vocabulary, MISSING]

    def tally(self, cells: Cells) -> Ints:
        """Each token, then the rows that have none, and last the tokens that are new."""
        bags, known = cells.parts[self.part], self.encode(cells).slots
        empty = cells.rows - np.count_nonzero(np.bincount(bags.rows))
        counts = np.bincount(known, minlength=self.width)
        return np.append(counts, [empty, len(bags.codes) - len(known)])
