"""What an audit stores with a model. An undefined figure is None."""

from typing import Any, Literal, TypeAlias

from pydantic import ConfigDict

from core.base import Array, FrozenModel

CheckName: TypeAlias = Literal[
    "linearity", "homoscedasticity", "multicollinearity", "residual_normality",
    "feature_normality", "scale", "independence", "influence", "leakage", "calibration",
    "overdispersion",
]  # fmt: skip
Verdict: TypeAlias = Literal["pass", "warn", "fail", "not_applicable"]


class Check(FrozenModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    name: CheckName
    verdict: Verdict
    statistic: float | None
    p_value: float | None
    columns: list[str]
    """Those at fault, worst first."""
    rows: list[int]
    """Those at fault, worst first, counted from 0."""
    finding: str
    """What was seen, or why the check does not apply."""
    advice: str
    settings: dict[str, Any]
    """The advice as settings: put them in the training request, in place of those it has."""
    gain: float | None = None
    """The share by which the advice lowered the held-out error when tried. Below 0 is a cost."""


class Diagnostics(FrozenModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    checks: list[Check]
    """Those with `settings` come first, in the order in which to follow them."""
    vif: dict[str, float | None]
    """By column. For a category, the generalised VIF to the power 1/terms."""
    vif_notes: dict[str, str]
    """Why a VIF is null, or covers only a part of its column."""
    importance: dict[str, float]
    """Each column's share of the mean absolute contribution to the score, largest first."""
    sampled_rows: int
    """How many training rows the figures that come from a sample were taken from."""


class Scatter(FrozenModel):
    """Some training rows of a regression, on the scale that it was fitted on."""

    fitted: Array
    residuals: Array


class Histogram(FrozenModel):
    """A column's training rows: by bin for a number, else by the slots of its term."""

    edges: Array
    counts: Array


class Audit(FrozenModel):
    diagnostics: Diagnostics
    scatter: Scatter | None
    histograms: dict[str, Histogram]
