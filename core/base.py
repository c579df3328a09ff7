"""The base of everything that `core` stores: frozen, validated, and plain when dumped."""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, WithJsonSchema

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer]
Bools: TypeAlias = NDArray[np.bool_]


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


def figure(value: float | np.floating) -> float | None:
    """A figure fit to report: None where it is undefined."""
    return float(value) if np.isfinite(value) else None
