"""Scoring. A few rows go as JSON, in a millisecond, and others as a file, in a child process."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, cast

from lineal.answers import Notice, Prediction
from lineal.datasets import Frame, Source, body_of
from lineal.errors import LinealError, warn
from lineal.routes import ARROW, JSON, route
from lineal.tables.base import Column, FrameKind, Table
from lineal.tables.cells import column_names

if TYPE_CHECKING:
    from lineal.connection import Connection

_FEW_ROWS, _FEW_CELLS, _FEW_BYTES = 2_000, 20_000, 1 << 20
_OF_FEW_ROWS = {"strict", "explain", "interval"}


def predict(
    http: "Connection", ref: str, source: Source, kind: FrameKind | None, options: Mapping[str, Any]
) -> Any:
    params = {name: value for name, value in options.items() if value is not None}
    kept = {}
    if isinstance(source, Table):
        if not (source.rows or source.names or kind):
            return []
        if kind and kind is source.kind:  # They need not travel, and so keep their dtypes.
            kept = {name: source.series(name) for name in _to_keep(source, params.pop("keep", ()))}
    few = _predict_few(http, ref, source, params) if isinstance(source, Table) else None
    if few is not None:
        answer = kind.of_columns(_columns(few)) if kind else few
    else:
        with scored(http, ref, source, params, ARROW if kind else JSON) as (content, _):
            answer = kind.of_arrow(content) if kind else json.load(content)["predictions"]
    if kind and kept:
        taken = {*cast(Frame, answer).columns}
        answer = kind.beside(answer, {_free(name, taken): each for name, each in kept.items()})
    return kind.with_index(answer) if kind else answer


@contextmanager
def scored(
    http: "Connection", ref: str, source: Source, params: Mapping[str, Any], accept: str
) -> Iterator[tuple[IO[bytes], int]]:
    """The answer as a file, and how many rows have a prediction."""
    path = route("models", ref, "predict")
    with (
        body_of(source) as body,
        http.answer(
            "POST",
            path,
            params=params,
            body=body,
            accept=accept,
            safety="prediction",
            stage="Scoring",
        ) as (content, headers),
    ):
        if "lineal-rows" not in headers:
            raise http.stranger()
        notices = json.loads(headers["lineal-warnings"])
        if failed := int(headers.get("lineal-failed-rows", 0)):
            message = f"{failed:,} of the rows could not be scored. Their 'error' says why."
            notices.append({"code": "failed_rows", "message": message})
        yield content, int(headers["lineal-rows"])
    warn(notices)


def _predict_few(
    http: "Connection", ref: str, table: Table, params: Mapping[str, Any]
) -> list[Prediction] | None:
    """None if the table has to go as a file."""
    are_few = 0 < table.rows <= _FEW_ROWS and 0 < table.rows * len(table.names) <= _FEW_CELLS
    if not are_few or params.keys() - _OF_FEW_ROWS:
        return None
    body = b""
    with suppress(ValueError):  # JSON has no infinity.
        body = json.dumps({"rows": table.records()}, allow_nan=False).encode()
    if not 0 < len(body) <= _FEW_BYTES:
        return None
    path = route("models", ref, "predict")
    try:
        answer = http.call("POST", path, params=params, body=body, safety="prediction")
    except LinealError as error:
        # As a file, a model's own training table is scored, whatever stray cells it has.
        # A file also has other limits.
        if error.status == 413 or (error.status == 422 and error.errors):
            return None
        raise
    predictions: list[Prediction] = answer["predictions"]
    warn(_summary(predictions))
    return predictions


def _summary(predictions: list[Prediction]) -> list[Notice]:
    """As the service sums up a file: one warning for each code and column."""
    groups: dict[object, list[tuple[int, Notice]]] = {}
    for row, prediction in enumerate(predictions):
        for each in prediction.get("warnings", ()):
            groups.setdefault((each["code"], each["column"]), []).append((row, each))
    notices: list[Notice] = []
    for (row, first), *others in groups.values():
        where = f"Row {row} and {len(others):,} more" if others else f"Row {row}"
        notices.append({**first, "message": f"{where}: {first['message']}"})
    return notices


def _columns(predictions: list[Prediction]) -> dict[str, Column]:
    """As the service lays out a file's answer."""
    rows = [*map(_flat, predictions)]
    return {name: Column([row[name] for row in rows], name == "warnings") for name in rows[0]}


def _flat(prediction: Prediction) -> dict[str, Any]:
    chances = prediction.get("probabilities", {})
    row: dict[str, Any] = {"value": prediction["value"]}
    row |= {f"probability_{name}": chance for name, chance in chances.items()}
    if "interval" in prediction:
        row["interval_low"], row["interval_high"] = prediction["interval"]
    if reasons := prediction.get("explanation"):
        if len(chances) > 2:
            row["against"] = reasons["against"]
        row["baseline"] = reasons["baseline"]
        row |= {f"contribution_{name}": part for name, part in reasons["contributions"].items()}
    found = (f"{each['code']}: {each['column']}" for each in prediction.get("warnings", ()))
    return row | {"warnings": "; ".join(found) or None}


def _to_keep(table: Table, keep: Any) -> list[str]:
    names = column_names(keep)
    if absent := [name for name in names if name not in table.names]:
        raise LinealError("unknown_column", f"The table has no column '{absent[0]}' to keep.")
    return names


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"input_{name}"
    taken.add(name)
    return name
