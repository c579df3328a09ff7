"""The base of everything that `core` stores: frozen, validated, and plain when dumped."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, WithJsonSchema

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer]
Bools: TypeAlias = NDArray[np.bool_]
T = TypeVar("T")

_REMEMBERED, _LONGEST = 2_000, 80


class FrozenModel(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class Notice(FrozenModel):
    """A warning: something that the caller should know, though the work went through."""

    code: str
    column: str | None = None
    message: str


def _finite_array(value: object) -> Floats:
    try:
        array = np.asarray(value, dtype=np.float64, order="C")  # Layout affects rounding.
    except (TypeError, OverflowError) as error:
        raise ValueError("must be an array of numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("must hold finite numbers only")
    return array


# An array in memory and in a model file; nested lists in JSON.
Array: TypeAlias = Annotated[
    Floats,
    PlainValidator(_finite_array),
    PlainSerializer(lambda array: array.tolist(), when_used="json"),
    WithJsonSchema({"type": "array", "items": {}}),
]


Omitted: TypeAlias = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out where it does not apply."""


def figure(value: float | np.floating) -> float | None:
    """A figure fit to report: None where it is undefined."""
    return float(value) if np.isfinite(value) else None


def written(value: float, digits: int = 4) -> str:
    """For a sentence, where 20,080 reads better than 2.008e+04."""
    is_whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value:,.0f}" if is_whole else f"{value:z,.{digits}g}"


class Memo(dict[Any, T]):
    """A function's answers by subscript. It keeps those for the first few short values."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function

    def __missing__(self, value: Any) -> T:
        answer = self._function(value)
        if len(self) < _REMEMBERED and type(value) is not float and _length(value) <= _LONGEST:
            self[value] = answer
        return answer


def _length(value: object) -> int:
    if isinstance(value, tuple):
        return sum(map(_length, value))
    return len(value) if isinstance(value, str) else 0
