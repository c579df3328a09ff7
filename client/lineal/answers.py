"""The service's answers, under the names that /openapi.json gives them. They are plain dicts."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

Json: TypeAlias = dict[str, Any]
Label: TypeAlias = bool | int | float | str
Standard: TypeAlias = Literal["pass", "warn", "fail"]
Decay: TypeAlias = Literal["good", "worse", "unknown"]
Status: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Period: TypeAlias = Literal["hour", "day", "week", "month"]


class Notice(TypedDict):
    code: str
    column: NotRequired[str | None]
    message: str


class Location(TypedDict):
    row: int | None
    column: str | None
    message: str


class Readiness(TypedDict):
    status: str
    workers: int


class Dataset(TypedDict):
    id: str
    name: str
    rows: int
    columns: list[Json]
    read_as: Json
    warnings: list[Notice]
    sha256: str
    created: str
    inline: bool
    lineage: NotRequired[Json | None]
    categories: NotRequired[list[str] | None]


class Profile(TypedDict):
    rows: int
    duplicate_rows: int
    columns: list[Json]
    correlations: list[Json]
    target: Json | None
    alerts: list[Notice]
    sample: Json | None


class Result(TypedDict):
    columns: list[Json]
    items: list[Json]
    truncated: bool
    warnings: list[Notice]


class Comparison(TypedDict):
    metric: str
    score: float
    against_score: float
    interval: list[float] | None
    verdict: Literal["better", "worse", "same"]
    reason: str
    rows: int
    warnings: list[Notice]


class Progress(TypedDict):
    stage: str
    fraction: float


class JobError(TypedDict):
    code: str
    detail: str


class Job(TypedDict):
    id: str
    status: Status
    progress: Progress
    model: str
    dataset: str
    version: int | None
    live: bool
    held_back: str | None
    comparison: Comparison | None
    error: JobError | None
    created: str
    started: str | None
    finished: str | None


class Standing(TypedDict):
    verdict: Standard
    reason: str


class Headline(TypedDict):
    metric: str
    value: float
    interval: list[float] | None


class _Version(TypedDict):
    name: str
    version: int
    aliases: list[str]
    dataset: str | None
    created: str
    type: str
    task: Literal["regression", "classification"]
    target: str


class ModelItem(_Version):
    latest: int


class VersionItem(_Version):
    standing: Standing | None
    headline: Headline | None


class ModelDetail(_Version):
    standing: Standing
    classes: list[Label]
    inputs: list[Json]
    seen: dict[str, Json]
    rows: dict[str, int]
    settings: Json
    coefficients: list[Json]
    priors: dict[str, float]
    likelihoods: list[Json]
    convergence: Json
    inference: Json | None
    highest_interval: float | None
    path: Json | None
    selection: Json | None
    leaderboard: list[Json] | None
    request: Json | None
    warnings: list[Notice]


class Assessment(TypedDict):
    train: Json
    validation: Json | None
    baseline: Json
    headline: Headline | None
    fit: Json
    spread: Json | None
    worst_rows: list[Json]
    curves: list[Json]
    thresholds: list[Json]


class Diagnostics(TypedDict):
    checks: list[Json]
    vif: dict[str, float | None]
    vif_notes: dict[str, str]
    importance: dict[str, float]
    sampled_rows: int


class Effects(TypedDict):
    scale: Literal["value", "log", "log_odds"]
    classes: list[Label]
    baseline: float | list[float]
    bounds: list[float | None]
    effects: list[Json]
    warnings: list[Notice]


class Prediction(TypedDict):
    value: Label | None
    error: NotRequired[str]
    probabilities: NotRequired[dict[str, float]]
    interval: NotRequired[list[float]]
    explanation: NotRequired[Json]
    warnings: NotRequired[list[Notice]]


class MeasuredDrift(TypedDict):
    rows: int
    verdict: Standard
    advice: str
    columns: list[Json]
    warnings: NotRequired[list[Notice]]


class Alias(TypedDict):
    model: str
    alias: str
    version: int


class AliasMove(TypedDict):
    time: str
    from_version: int | None
    to_version: int | None


class Logging(TypedDict):
    model: str
    key: str | None
    days: float
    started: str
    dropped: int


class LoggedPrediction(TypedDict):
    key: str | None
    time: str
    request_id: str
    version: int
    inputs: Json
    value: Label
    probabilities: NotRequired[dict[str, float] | None]


class OutcomesReceipt(TypedDict):
    matched: int
    unmatched: int
    warnings: NotRequired[list[Notice]]


class Monitor(TypedDict):
    model: str
    version: int
    verdict: Decay
    reason: str
    predictions: int
    outcomes: int
    dropped: int
    versions: list[Json]
    metric: str
    score: float | None
    validation_score: float | None
    period: Period
    periods: list[Json]
    drift: Json | None
