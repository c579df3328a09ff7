"""Which charts a model gets, and what each should look like when all is well."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from app.audit import wording
from app.audit.charts import Chart, Series
from core.artifact.diagnostics import Scatter
from core.artifact.record import Path
from core.evaluation.figures import Curves, ThresholdRow
from core.terms.target import Target

_MOST_LINES = 8
_MOST_STEPS = 400
_DIAGONAL = Series("guide", [0, 1], [0, 1])


def of_regression(scatter: Scatter, target: Target) -> Iterator[Chart]:
    name = target.column.name
    name = f"{target.transform}({name})" if target.transform else name
    fitted, residuals = scatter.fitted, scatter.residuals
    ends = [fitted.min(), fitted.max()]
    yield Chart(
        "Predicted against actual",
        "The closer to the dashed line, the better.",
        f"predicted {name}",
        "actual",
        [Series("dots", fitted, fitted + residuals), Series("guide", ends, ends)],
    )
    if not target.family.is_quadratic:
        yield Chart(
            "Pearson residuals",
            "Each error over its expected size. Lopsided is right, but they should not widen.",
            f"predicted {name}",
            "Pearson residual",
            [
                Series("dots", fitted, target.family.pearson(fitted + residuals, fitted)),
                Series("guide", ends, [0, 0]),
            ],
            x_scale="log" if 0 < 20 * ends[0] < ends[1] else "plain",
        )
        return
    yield Chart(
        "Residuals",
        "Should be an even band. A curve is a missed shape, and a fan is uneven error.",
        f"predicted {name}",
        "actual − predicted",
        [Series("dots", fitted, residuals), Series("guide", ends, [0, 0])],
    )
    ordered = np.sort(residuals)
    normal = np.array([NormalDist().inv_cdf((n + 0.5) / len(ordered)) for n in range(len(ordered))])
    lower, middle, upper = np.quantile(ordered, [NormalDist().cdf(z) for z in (-1, 0, 1)])
    guide = Series("guide", normal[[0, -1]], middle + normal[[0, -1]] * (upper - lower) / 2)
    yield Chart(
        "Q-Q plot of the residuals",
        "Bell-shaped errors follow the dashed line. Ends that peel away are outliers.",
        "normal quantile",
        "residual",
        [Series("dots", normal, ordered), guide],
    )


def of_classifier(
    curves: list[Curves], thresholds: list[ThresholdRow], threshold: float
) -> Iterator[Chart]:
    shown = [curve for curve in curves if curve.roc][:_MOST_LINES]

    def lines(kind: str) -> Iterator[Series]:
        for curve in shown:
            x, y, *_ = np.transpose(getattr(curve, kind))
            label = wording.label(curve.label) if len(curves) > 1 else ""
            yield Series("marked" if kind == "calibration" else "line", x, y, label)

    yield Chart(
        "ROC curve",
        "The nearer the top left corner, the better. The dashed line is guessing.",
        "share of the other rows flagged by mistake",
        "share found (recall)",
        [*lines("roc"), _DIAGONAL],
    )
    yield Chart(
        "Calibration",
        "On the dashed line, a probability of 0.7 comes true 7 times in 10.",
        "probability given",
        "share that came true",
        [*lines("calibration"), _DIAGONAL],
    )
    yield Chart(
        "Precision against recall",
        "Finding more of a class costs more false alarms. Higher is better.",
        "recall",
        "precision",
        [*lines("precision_recall"), Series("frame", [0, 1], [0, 1])],
    )
    if thresholds:
        cuts = [row.threshold for row in thresholds]
        figures = {
            label: np.array([getattr(row, label.lower()) for row in thresholds], float)
            for label in ("Precision", "Recall", "F1")
        }
        yield Chart(
            "Choosing a threshold",
            "A lower threshold finds more, and is wrong more often. The dashed one is in use.",
            "threshold",
            "score",
            [
                *(Series("line", cuts, values, label) for label, values in figures.items()),
                Series("guide", [threshold, threshold], [0, 1]),
            ],
        )


def of_cost(cost: list[float]) -> Chart:
    steps = np.unique(np.linspace(0, len(cost) - 1, _MOST_STEPS).astype(int))
    return Chart(
        "Cost curve",
        "The objective after each step. It should fall, and then level out.",
        "iteration",
        "cost",
        [Series("marked" if len(steps) < 30 else "line", steps + 1, np.take(cost, steps))],
        x_scale="count",
    )


def of_path(path: Path, chosen: float) -> Iterator[Chart]:
    strengths, losses = np.transpose([(point.lambda_, point.loss) for point in path.points])
    yield Chart(
        "Choosing the penalty",
        "Error on held-out folds at each strength. The dashed line is the one in use.",
        "lambda",
        "cross-validated loss",
        [
            Series("line", strengths, losses),
            Series("guide", [chosen, chosen], [losses.min(), losses.max()]),
        ],
        x_scale="log",
    )
    traces = dict([*path.coefficients.items()][:_MOST_LINES])
    if traces:
        reach = [np.min([*traces.values()]), np.max([*traces.values()])]
        lines = [Series("line", strengths, trace, term) for term, trace in traces.items()]
        yield Chart(
            "Regularisation path",
            "The largest coefficients shrink as the penalty grows.",
            "lambda",
            "standardised coefficient",
            [*lines, Series("guide", [chosen, chosen], reach)],
            x_scale="log",
        )
