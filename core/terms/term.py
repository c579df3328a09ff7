"""What encoders produce.

An encoder writes amounts into numbered slots. Its first slots are its terms, which get
coefficients; a categorical encoder has two more, for its reference level and for unseen ones.
"""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

from core.base import Floats, Ints


class Regressor(NamedTuple):
    name: str
    column: str | None


INTERCEPT = Regressor("(intercept)", None)

Row: TypeAlias = list[tuple[int, float]]
"""One row's (slot, amount) pairs."""

Expansion: TypeAlias = dict[Regressor, Fraction]
"""A term measured from an origin, as an exact sum of terms in the columns' own units."""


class Entries(NamedTuple):
    """Many rows' slots and amounts. Without `rows` there is one a row; without `amounts`, ones."""

    slots: Ints
    rows: Ints | None = None
    amounts: Floats | None = None
