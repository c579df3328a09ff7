"""The monitor as a page of plots."""

from collections.abc import Iterator
from textwrap import shorten

from app.audit import wording
from app.audit.charts import Chart, Series
from app.audit.pages import PAGES
from app.prediction_log.schemas import Monitor
from app.state.catalog import Version
from core.audit.shapes import ColumnDrift
from core.evaluation.figures import Period

_MOST_SHOWN = 12
_CALENDARS = {"hour": "%b %d %H:%M", "day": "%b %d", "week": "%b %d", "month": "%b %Y"}


def html(monitor: Monitor, version: Version, policy: str) -> str:
    drift = monitor.drift
    inputs = sorted(drift.columns, key=lambda column: -column.psi) if drift else []
    drifts = [(drift.score, _of_drift(drift.score, "The score"))] if drift and drift.score else []
    return PAGES.get_template("monitor.html").render(
        monitor=monitor,
        version=version,
        policy=policy,
        address=f"/models/{version.model}@{version.number}/monitor",
        calendar=_CALENDARS[monitor.period],
        over_time=[*_over_time(monitor)] if monitor.periods else [],
        drifts=drifts + [(column, _of_drift(column, column.name)) for column in inputs],
        most=_MOST_SHOWN,
    )


def _over_time(monitor: Monitor) -> Iterator[Chart]:
    periods, calendar = monitor.periods, _CALENDARS[monitor.period]
    judged = [period for period in periods if period.outcomes]
    marks = [(period.start.timestamp(), period.start.strftime(calendar)) for period in periods]
    ends = [marks[0][0] - 1, marks[-1][0] + 1]

    def line(among: list[Period], values: list[float], label: str = "") -> Series:
        return Series("marked", [period.start.timestamp() for period in among], values, label)

    def chart(title: str, caption: str, y_label: str, *series: Series) -> Chart:
        drawn = [*series, Series("frame", ends, [0, 0])]
        return Chart(title, caption, "predicted on (UTC)", y_label, drawn, x_marks=marks[::-1])

    if judged:
        validation = monitor.validation_score
        yield chart(
            "Performance",
            "Lower is better. The dashed line is the version's own validation.",
            wording.WORDS.metrics[monitor.metric].label,
            line(judged, [period.score or 0 for period in judged]),
            *([] if validation is None else [Series("guide", ends, [validation] * 2)]),
        )
        name, means = _means(judged)
        yield chart(
            "Calibration",
            "The two lines should stay together.",
            name,
            *(line(judged, values, label) for label, values in means.items()),
        )
    yield chart(
        "Volume",
        "Outcomes count in the period of their prediction.",
        "rows",
        line(periods, [period.predictions for period in periods], "predictions"),
        line(periods, [period.outcomes for period in periods], "outcomes"),
    )


def _means(periods: list[Period]) -> tuple[str, dict[str, list[float]]]:
    """Of many classes, those of the one that is furthest off in the last period."""
    said, came = periods[-1].mean_prediction, periods[-1].mean_outcome
    furthest = ""
    if isinstance(said, dict) and isinstance(came, dict):
        furthest = max(said, key=lambda name: abs(said[name] - came[name]))

    def mean(figure: float | dict[str, float] | None) -> float:
        return figure[furthest] if isinstance(figure, dict) else figure or 0.0

    return f"share of {furthest}" if furthest else "mean", {
        "predicted": [mean(period.mean_prediction) for period in periods],
        "actual": [mean(period.mean_outcome) for period in periods],
    }


def _of_drift(column: ColumnDrift, title: str) -> Chart:
    bins, places = column.bins, range(len(column.bins))
    return Chart(
        title,
        f"Stability index {column.psi:.3f}.",
        "",
        "share of rows, %",
        [
            Series("marked", places, [100 * one.training for one in bins], "training"),
            Series("marked", places, [100 * one.new for one in bins], "latest"),
            Series("frame", [-0.5, len(bins) - 0.5], [0, 0]),
        ],
        x_marks=[(place, _short(one.label)) for place, one in enumerate(bins)],
    )


def _short(label: str) -> str:
    """A range's end needs few digits on an axis."""
    words, _, end = label.rpartition(" ")
    if sign := {"up to": "≤", "under": "<", "over": ">"}.get(words):
        try:
            return sign + wording.number(float(end), 2)
        except ValueError:
            return sign + end
    return shorten(label, 14, placeholder="…") if " " in label[:14] else label[:14]
