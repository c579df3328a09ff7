"""The shapes in which a model's quality is reported. An undefined figure is None."""

from typing import Literal, TypeAlias

from core.data import Data
from core.settings import Label


class RegressionMetrics(Data):
    rows: int
    mse: float | None
    rmse: float | None
    mae: float | None
    r2: float | None
    adjusted_r2: float | None = None


class Scores(Data):
    precision: float | None
    recall: float | None
    specificity: float | None
    f1: float | None
    f_beta: float | None


class ClassScores(Scores):
    support: float
    roc_auc: float | None
    average_precision: float | None


class Confusion(Data):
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


class FitVerdict(Data):
    verdict: Literal["good", "overfit", "underfit", "unknown"]
    reason: str


class Spread(Data):
    """One figure, fold by fold."""

    metric: str
    folds: list[float | None]
    mean: float | None
    std: float | None


class WorstRow(Data):
    row: int
    actual: Label
    predicted: Label
    loss: float


class Curves(Data):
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


class Assessment(Data):
    train: Metrics
    validation: Metrics | None
    baseline: Metrics
    fit: FitVerdict
    spread: Spread | None
    worst_rows: list[WorstRow]
    curves: list[Curves]
    thresholds: list[ThresholdRow]
