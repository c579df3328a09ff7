from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from core.data import Notice
from core.settings import Label, Options


class PredictOptions(Options):
    strict: bool = False
    """Refuse a row that would get a warning."""
    explain: bool = False
    """Add each column's contribution to the score."""
    interval: Annotated[float, Field(gt=0, lt=1)] | None = None
    """For `linear`: add a prediction interval at this level, such as 0.95."""


class PredictRequest(Options):
    rows: list[dict[str, Any]]
    """Records with raw values, as they stood in the training file."""


class Explanation(BaseModel):
    """The baseline plus the contributions is the score, on this scale."""

    scale: Literal["value", "log", "log_odds"]
    class_: Label | None = Field(None, alias="class", description="Whose log-odds they are.")
    against: Label | None = None
    baseline: float
    contributions: dict[str, float]
    prior: dict[str, float] | None = None
    log_likelihood: dict[str, float] | None = None
    log_evidence: float | None = None
    posterior: dict[str, float] | None = None


class Prediction(BaseModel):
    """Parts that do not apply, or are empty, are left out."""

    value: Label
    probabilities: dict[str, float] | None = None
    interval: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    explanation: Explanation | None = None
    warnings: list[Notice] | None = None


class Predictions(BaseModel):
    model: str
    version: int
    positive: Label | None = Field(None, description="With two classes.")
    threshold: float | None = Field(None, description="With two classes.")
    predictions: list[Prediction]
