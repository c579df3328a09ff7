"""The keyword arguments that go to the service, which checks them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, Required, TypedDict

from lineal.answers import Label


class FileOptions(TypedDict, total=False):
    delimiter: str | None
    encoding: str | None
    header_row: int | None
    sheet: str | int | None
    keep_totals: bool


class UploadOptions(FileOptions, total=False):
    name: str | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    missing: Sequence[str | float]
    text: Sequence[Hashable]
    category: Sequence[Hashable]


_OF_READING = [*FileOptions.__annotations__, "decimal", "date_order", "missing", "text"]
READING_OPTION = f"`({'|'.join(_OF_READING)})`(?! in `columns`)"
"""The pattern of one where the service advises it, unless as part of a training request."""


class PredictOptions(FileOptions, total=False):
    strict: bool
    explain: bool
    interval: float | None
    keep: Sequence[Hashable]
    errors: Literal["request", "rows"]


class EvaluateOptions(FileOptions, total=False):
    by: Hashable
    beta: float | None
    threshold: float | None


class Promotion(TypedDict, total=False):
    promote: bool | Literal["if_better"]
    force: bool


class Settings(Promotion, total=False):
    target: Required[Hashable]
    type: str
    task: Literal["regression", "classification"]
    family: Literal["gaussian", "poisson", "gamma", "tweedie"]
    features: Sequence[Hashable]
    exclude: Sequence[Hashable]
    columns: Mapping[Any, Mapping[str, Any]]
    interactions: Sequence[Sequence[Hashable]]
    pairs: int
    lambda_: float | Literal["auto"]
    lambda_rule: Literal["best", "one_standard_error"]
    l1_ratio: float
    power: float
    exposure: Hashable
    weights: Hashable
    counts: Hashable
    cluster: Hashable
    standardize: bool
    intercept: bool
    solver: Literal["auto", "batch", "stochastic", "mini_batch"]
    learning_rate: float
    max_epochs: int
    batch_size: int
    tolerance: float
    smoothing: float
    positive: Label
    threshold: float | Mapping[str, Any]
    class_weight: Literal["balanced"]
    validation: Mapping[str, Any]
    seed: int
