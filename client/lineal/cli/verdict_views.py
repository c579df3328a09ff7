"""Metrics and verdicts, laid out for a person."""

from collections.abc import Sequence

from lineal.answers import Comparison, Json, MeasuredDrift, Monitor
from lineal.cli.terminal import figure, minute, say, show_records, show_table

_METRICS = ("d2", "deviance", "r2", "rmse", "mae")
_METRICS_OF_CLASSES = ("accuracy", "precision", "recall", "f1", "roc_auc", "log_loss")
_MEANS = ("mean_prediction", "mean_outcome")
_COLOURS = {
    **dict.fromkeys(("pass", "good", "better"), "green"),
    **dict.fromkeys(("warn", "unknown", "same"), "yellow"),
    **dict.fromkeys(("fail", "worse"), "red"),
}


def metric_names(metrics: Json) -> list[str]:
    return [name for name in (*_METRICS, *_METRICS_OF_CLASSES) if name in metrics]


def say_verdict(verdict: str, text: str) -> None:
    say(f"\n{text}", _COLOURS[verdict], bold=True)


def _conclude(verdict: str, reason: str) -> None:
    say_verdict(verdict, f"Verdict: {verdict}. {reason}".strip())


def _means(*found: Json) -> Sequence[str]:
    """Those of many classes do not fit in a cell."""
    return () if any(isinstance(each.get("mean_prediction"), dict) for each in found) else _MEANS


def evaluation(found: Json, by: str | None) -> None:
    names = ["rows", *metric_names(found), *_means(found)]
    show_table(["metric", "value"], [[name, found[name]] for name in names])
    if by:
        say()
        rows = [[_level(each["value"]), *map(each.get, names)] for each in found["segments"]]
        show_table([by, *names], rows)
    _conclude(found["verdict"], found["reason"])


def _level(value: object) -> str:
    return "(missing)" if value is None else str(value)


def drift(found: MeasuredDrift) -> None:
    show_records(found["columns"], ["name", "psi", "p_value", "verdict"])
    _conclude(found["verdict"], found["advice"])


def comparison(found: Comparison, model: str, against: str) -> None:
    scores = [[model, found["score"]], [against, found["against_score"]]]
    show_table(["model", found["metric"]], scores)
    if ends := " to ".join(map(figure, found["interval"] or ())):
        say(f"\nThe difference on {found['rows']:,} rows: {ends} (95%).")
    _conclude(found["verdict"], found["reason"])


def monitor(found: Monitor) -> None:
    counts = f"{found['predictions']:,} predictions, {found['outcomes']:,} outcomes"
    dropped = f", {found['dropped']:,} dropped" if found["dropped"] else ""
    say(f"{found['model']}@{found['version']}: {counts}{dropped}", bold=True)
    if periods := found["periods"]:
        keys = ["predictions", "outcomes", "score", *_means(*periods), "verdict"]
        headers = [found["metric"] if key == "score" else key for key in keys]
        rows = [[minute(each["start"]), *map(each.get, keys)] for each in periods]
        say()
        show_table([f"{found['period']} (UTC)", *headers], rows)
    if moved := found["drift"]:
        say_verdict(moved["verdict"], f"Drift: {moved['verdict']}. {moved['advice']}".strip())
    _conclude(found["verdict"], found["reason"])
