"""Encoders of numbers, whose terms are dense."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Literal

import numpy as np
from pydantic import Field

from core.base import Floats, FrozenModel
from core.settings import Transform
from core.terms.parts import Cells, Part, Values
from core.terms.term import INTERCEPT, Expansion, Regressor, Row

FLOORS: dict[Transform | None, float] = {None: -math.inf, "log": 0.0, "log1p": -1.0}
"""What a number must be above for each transform."""
INVERSES: dict[Transform | None, Callable[[float], float]] = {
    None: float,
    "log": math.exp,
    "log1p": math.expm1,
}


def transformed(numbers: Floats, transform: Transform | None) -> Floats:
    return numbers if transform is None else getattr(np, transform)(numbers)


class Numeric(FrozenModel):
    """x, perhaps logged, with a gap filled: its powers from `origin`, then a hinge at each knot."""

    kind: Literal["numeric"] = "numeric"
    part: Part
    transform: Transform | None = None
    fill: float
    origin: float = 0.0
    degree: int = Field(1, ge=1, le=20)
    knots: tuple[float, ...] = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.part,)

    @property
    def terms(self) -> list[Regressor]:
        x = f"{self.transform}({self.part.name})" if self.transform else self.part.name
        powers = [f"{x}^{power}" for power in range(2, self.degree + 1)]
        hinges = [f"max({x} - {knot:.12g}, 0)".replace("- -", "+ ") for knot in self.knots]
        return [Regressor(name, self.part.column) for name in (x, *powers, *hinges)]

    @property
    def typical(self) -> float:
        """The number that a gap is scored as."""
        return INVERSES[self.transform](self.fill)

    @property
    def straight(self) -> "Numeric":
        return self.model_copy(update={"degree": 1, "knots": ()})

    def row(self, values: Values) -> Row:
        x = self.part.of_row(values)
        if x is None:
            x = self.fill
        elif self.transform:
            x = getattr(math, self.transform)(x)
        amounts = [x - self.origin]
        while len(amounts) < self.degree:
            amounts.append(amounts[-1] * amounts[0])
        return list(enumerate(amounts + [max(x - knot, 0.0) for knot in self.knots]))

    def encode(self, cells: Cells) -> list[Floats]:
        x = transformed(cells.parts[self.part], self.transform)
        gaps = np.isnan(x)
        if gaps.any():
            x = np.where(gaps, self.fill, x)
        amounts = [x - self.origin if self.origin else x]
        while len(amounts) < self.degree:
            amounts.append(amounts[-1] * amounts[0])
        return amounts + [np.maximum(x - knot, 0.0) for knot in self.knots]

    def slot_weights(self, coefficients: Floats) -> Floats:
        return coefficients

    def expansions(self) -> list[Expansion]:
        powers, shift = [INTERCEPT, *self.terms[: self.degree]], -Fraction(self.origin)
        binomials = [
            {powers[i]: math.comb(power, i) * shift ** (power - i) for i in range(power + 1)}
            for power in range(1, self.degree + 1)
        ]
        return binomials + [{hinge: Fraction(1)} for hinge in self.terms[self.degree :]]


class Product(FrozenModel):
    """One number times another."""

    kind: Literal["product"] = "product"
    left: Numeric
    right: Numeric

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self.left.part, self.right.part)

    @property
    def terms(self) -> list[Regressor]:
        return [crossed(self.left.terms[0], self.right.terms[0])]

    def row(self, values: Values) -> Row:
        return [(0, self.left.row(values)[0][1] * self.right.row(values)[0][1])]

    def encode(self, cells: Cells) -> list[Floats]:
        return [self.left.encode(cells)[0] * self.right.encode(cells)[0]]

    def slot_weights(self, coefficients: Floats) -> Floats:
        return coefficients

    def expansions(self) -> list[Expansion]:
        a, b = Fraction(self.left.origin), Fraction(self.right.origin)
        left, right = self.left.terms[0], self.right.terms[0]
        return [{self.terms[0]: Fraction(1), left: -b, right: -a, INTERCEPT: a * b}]


def crossed(left: Regressor, right: Regressor) -> Regressor:
    return Regressor(f"{left.name}:{right.name}", f"{left.column}:{right.column}")
