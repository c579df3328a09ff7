"""The shapes in which a model's quality is reported. An undefined figure is None."""

from typing import Literal, TypeAlias

from core.artifact.results import Spread, WorstRow
from core.base import FrozenModel, Omitted
from core.settings import Label


class RegressionMetrics(FrozenModel):
    rows: int
    mse: float | None
    rmse: float | None
    mae: float | None
    r2: float | None
    adjusted_r2: float | None = None
    deviance: Omitted[float] = None
    """Poisson, gamma, Tweedie: the mean deviance."""
    d2: Omitted[float] = None
    """And the share of a single rate's deviance that the model removes."""


class Scores(FrozenModel):
    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float | None
    f_beta: float | None


class ClassScores(Scores):
    support: float
    roc_auc: float | None
    average_precision: float | None


class Confusion(FrozenModel):
    labels: list[Label]
    matrix: list[list[int | float]]
    """A row for each actual class and a column for each predicted one."""


class ClassificationMetrics(Scores):
    """The top-level figures are the positive class's with two classes, else macro averages."""

    rows: int
    accuracy: float | None
    balanced_accuracy: float | None
    g_mean: float | None
    mcc: float | None
    roc_auc: float | None
    average_precision: float | None
    log_loss: float | None
    brier: float | None
    beta: float
    threshold: float | None
    confusion: Confusion
    per_class: dict[str, ClassScores]
    macro: Scores
    weighted: Scores
    micro: Scores


Metrics: TypeAlias = RegressionMetrics | ClassificationMetrics


class FitVerdict(FrozenModel):
    verdict: Literal["good", "overfit", "underfit", "unknown"]
    reason: str


class Headline(FrozenModel):
    """The one held-out figure that stands for a model."""

    metric: Literal["r2", "d2", "roc_auc", "accuracy"]
    value: float
    interval: tuple[float, float] | None
    """95% confidence that it holds the score on new rows like these."""


class Curves(FrozenModel):
    """One class against the rest, on held-out rows where there are any."""

    label: Label
    roc: list[tuple[float, float]]
    """(false positive rate, true positive rate)"""
    precision_recall: list[tuple[float, float]]
    """(recall, precision)"""
    calibration: list[tuple[float, float, float]]
    """(mean probability, observed share, rows)"""


class ThresholdRow(Scores):
    threshold: float
    accuracy: float | None


class Assessment(FrozenModel):
    train: Metrics
    validation: Metrics | None
    baseline: Metrics
    headline: Headline | None
    fit: FitVerdict
    spread: Spread | None
    worst_rows: list[WorstRow]
    curves: list[Curves]
    thresholds: list[ThresholdRow]
