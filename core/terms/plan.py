"""The plan: the inputs that a model reads and the encoders that turn them into terms."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from core.base import FrozenModel
from core.tables.columns import Column
from core.terms.levels import Levels, Slopes
from core.terms.numeric import Numeric, Product
from core.terms.parts import Part
from core.terms.term import Regressor
from core.terms.tokens import Tokens

Encoder: TypeAlias = Numeric | Product | Levels | Slopes | Tokens
DENSE = (Numeric, Product)


class Input(FrozenModel):
    """A column as training saw it."""

    column: Column
    had_gaps: bool
    extent: tuple[float, float] | None = None
    """The lowest and highest number, date, time or duration."""


class Plan(FrozenModel):
    """Dense encoders come first, so that the terms are in the design's order."""

    inputs: tuple[Input, ...]
    encoders: tuple[Annotated[Encoder, Field(discriminator="kind")], ...]

    @model_validator(mode="after")
    def _reads_only_its_inputs(self) -> Self:
        names = {given.column.name for given in self.inputs}
        if not all(names.issuperset(part.columns) for part in self.parts):
            raise ValueError("an encoder reads a column that is not an input")
        return self

    @cached_property
    def parts(self) -> list[Part]:
        return list({part: None for encoder in self.encoders for part in encoder.parts})

    @cached_property
    def terms(self) -> list[Regressor]:
        return [term for encoder in self.encoders for term in encoder.terms]

    @cached_property
    def widths(self) -> list[int]:
        return [*map(_width, self.encoders)]

    @property
    def width(self) -> int:
        return sum(self.widths)

    @property
    def dense_width(self) -> int:
        return sum(_width(encoder) for encoder in self.encoders if isinstance(encoder, DENSE))

    def spans(self) -> Iterator[tuple[Encoder, slice]]:
        """Each encoder, with the place of its terms among all terms."""
        start = 0
        for encoder, width in zip(self.encoders, self.widths, strict=True):
            yield encoder, slice(start, start + width)
            start += width


def columns_of(encoder: Encoder) -> list[str]:
    return [column for part in encoder.parts for column in part.columns]


def _width(encoder: Encoder) -> int:
    match encoder:
        case Levels(labels=labels) | Slopes(levels=Levels(labels=labels)):
            return len(labels)
        case Tokens(vocabulary=vocabulary):
            return len(vocabulary)
    return len(encoder.terms)
