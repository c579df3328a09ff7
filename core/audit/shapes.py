"""What drift answers with."""

from typing import Literal

from pydantic import ConfigDict

from core.base import FrozenModel


class DriftBin(FrozenModel):
    """A range or a group of levels, with its share of the training rows and of the new ones."""

    label: str
    training: float
    new: float


class ColumnDrift(FrozenModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    psi: float
    """The population stability index."""
    verdict: Literal["pass", "warn", "fail"]
    p_value: float
    """The chance of such a difference between two samples of one population."""
    bins: list[DriftBin]


class Drift(FrozenModel):
    rows: int
    verdict: Literal["pass", "warn", "fail"]
    advice: str
    columns: list[ColumnDrift]
