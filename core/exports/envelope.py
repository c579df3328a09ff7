"""The outer fields of a JSON export."""

from typing import Any, Final, Literal

from core.base import FrozenModel

KIND: Final = "lineal-model"


class Export(FrozenModel):
    """A model as `GET /models/{ref}/export?format=json` gives it."""

    format: Literal["lineal-model"]
    version: int
    sha256: str
    model: dict[str, Any]
