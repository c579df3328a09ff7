"""Models, jobs and predictions, laid out for a person."""

import csv
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from lineal.answers import Assessment, Diagnostics, Job, Json, ModelDetail
from lineal.cli.terminal import minute, note, say, show_records, show_table
from lineal.cli.verdict_views import metric_names, say_verdict
from lineal.notebook import headline_text

_MOST_TERMS = 15
_MOST_ROWS = 20


def trained(model: ModelDetail, metrics: Assessment, diagnostics: Diagnostics) -> None:
    name, version = model["name"], model["version"]
    say(f"{name}@{version}: {model['type']} model of {model['target']}\n", bold=True)
    given = {key: metrics[key] for key in ("train", "validation", "baseline")}
    sets = {key: figures for key, figures in given.items() if figures}
    names = metric_names(metrics["train"])
    rows = [[name, *(figures.get(name) for figures in sets.values())] for name in names]
    show_table(["metric", *sets], rows)
    if headline := metrics["headline"]:
        say(
            f"\nHeld out: {headline_text(headline)}, on {_scheme(model['settings']['validation'])}."
        )
    if model["type"] == "additive":
        _importance(diagnostics["importance"])
    else:
        _coefficients(model["coefficients"], model["settings"].get("cluster"))
    verdict, reason = model["standing"]["verdict"], model["standing"]["reason"]
    say_verdict(verdict, f"Verdict: {verdict}. {reason}.")
    say(metrics["fit"]["reason"])
    for check in diagnostics["checks"]:
        if check["verdict"] in ("warn", "fail"):
            say_verdict(check["verdict"], f"Check of {check['name']}: {check['verdict']}")
            say(f"{check['finding']} {check['advice']}")
    if "live" in model["aliases"]:
        say("\nThis version is live.")
    else:
        say(f"\nTo make this version live: lineal promote {name} {version}")


def _scheme(validation: Json) -> str:
    folds, time, group = map(validation.get, ("folds", "time", "group"))
    size = f"{folds} folds" if folds else f"{100 * validation['holdout']:g}% of the rows"
    return size + (f", later in {time}" if time else f", split by {group}" if group else "")


def _importance(shares: dict[str, float]) -> None:
    shown = sorted(shares, key=lambda name: -shares[name])[:_MOST_TERMS]
    say()
    show_table(["column", "importance"], [[name, round(shares[name], 3)] for name in shown])
    say("For a plot of what each one does: lineal report", dim=True)


def _coefficients(terms: Sequence[Json], cluster: str | None) -> None:
    if not terms:
        return
    shown = terms
    if len(terms) > _MOST_TERMS:
        shown = sorted(terms, key=lambda term: -abs(term["standardized"] or 0))[:_MOST_TERMS]
    keys = ("term", "class", "estimate", "rate_ratio", "std_error", "p_value")
    filled = [key for key in keys if any(term.get(key) is not None for term in shown)]
    say()
    show_records(shown, filled)
    if len(shown) < len(terms):
        say(f"The {len(shown)} strongest of {len(terms):,} terms.", dim=True)
    if cluster and "std_error" in filled:
        say(f"Standard errors are clustered by {cluster}.", dim=True)


def versions(items: Sequence[Json]) -> None:
    if not items:
        note("There are no models yet. Make one with: lineal train FILE --target COLUMN")
        return
    keys = [key for key in ("name", "version", "latest", "type", "target") if key in items[0]]
    columns: dict[str, list[Any]] = {key: [item[key] for item in items] for key in keys}
    if "standing" in items[0]:
        columns["standing"] = [item["standing"] and item["standing"]["verdict"] for item in items]
        columns["held out"] = [
            item["headline"] and headline_text(item["headline"]) for item in items
        ]
    columns["aliases"] = [", ".join(item["aliases"]) for item in items]
    columns["created (UTC)"] = [minute(item["created"]) for item in items]
    show_table([*columns], [*zip(*columns.values(), strict=True)])


def jobs(items: Sequence[Job]) -> None:
    if not items:
        note("There are no such jobs.")
        return
    rows = [
        [each["id"], each["model"], each["version"], _state(each), minute(each["created"])]
        for each in items
    ]
    show_table(["id", "model", "version", "status", "created (UTC)"], rows)


def job(info: Job) -> None:
    jobs([info])
    if reason := info["error"]["detail"] if info["error"] else info["held_back"]:
        say(f"\n{reason}")


def _state(info: Job) -> str:
    if info["status"] == "running":
        return f"running: {info['progress']['fraction']:.0%}"
    return f"failed: {info['error']['code']}" if info["error"] else info["status"]


def predictions(answer: IO[bytes], count: int, kept: int) -> None:
    """`answer` is CSV, whose first `kept` columns are shown as they were written."""
    csv.field_size_limit(sys.maxsize)
    reader = csv.reader(line.decode() for line in answer)
    headers, *rows = islice(reader, _MOST_ROWS + 1)
    if not any(row[-1] for row in rows):  # No warnings.
        headers, rows = headers[:-1], [row[:-1] for row in rows]
    show_table(headers, [[*row[:kept], *map(_rounded, row[kept:])] for row in rows])
    if count > len(rows):
        say(
            f"The first {len(rows)} of {count:,} rows. For all of them, add --output FILE.",
            dim=True,
        )


def _rounded(cell: str) -> float | str:
    with suppress(ValueError):
        return float(cell) if "." in cell else cell
    return cell
