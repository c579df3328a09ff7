"""From rows and settings to a job, and to its end."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from lineal.answers import Json
from lineal.datasets import Dataset, Rows, stored
from lineal.errors import LinealError
from lineal.jobs import Job
from lineal.routes import route
from lineal.tables.cells import column_name

if TYPE_CHECKING:
    from lineal.connection import Connection

_ROLES = ("exposure", "weights", "counts", "cluster")
_MAY_CLASSIFY = ("auto", "additive", "logistic", "naive_bayes")


@contextmanager
def submitted(
    http: "Connection", ref: str, action: str, rows: Rows, request: Callable[[Dataset], Json]
) -> Iterator[Job]:
    """Rows that are uploaded here go with the model, or at once if the block fails."""
    path = route("models", ref, action)
    options = {"name": ref.partition("@")[0][:200], "inline": True}
    with stored(http, rows, options, keep=True) as dataset:
        body = request(dataset) | {"dataset": dataset.id}
        job = Job(http, http.call("POST", path, body=body, safety="keyed"))
        try:
            yield job
        except KeyboardInterrupt:
            with suppress(LinealError):  # It may just have ended.
                job.cancel()
            raise
        except LinealError as error:
            if job.status in ("queued", "running"):
                error.detail += f" Job {job.id} may still be at work."
            raise


def request_of(settings: Mapping[str, Any], dataset: Dataset) -> Json:
    request: Json = {"type": "auto"}
    for name, value in settings.items():
        if value is not None:
            request["lambda" if name == "lambda_" else name] = _with_column_names(name, value)
    columns = request.get("columns", {})
    if isinstance(columns, Mapping) and (codes := _codes(request, dataset)):
        own = {column_name(name): each for name, each in columns.items()}
        request["columns"] = own | {name: {"as": "category", **own.get(name, {})} for name in codes}
    return request


def _with_column_names(setting: str, value: Any) -> Any:
    """A frame's columns may be labelled by numbers or tuples."""
    if setting in ("target", *_ROLES):
        return column_name(value)
    if setting in ("features", "exclude"):
        return _names(value)
    if setting == "interactions" and isinstance(value, Iterable):
        return [*map(_names, value)]
    if setting == "validation" and isinstance(value, Mapping):
        return {**value} | {
            role: column_name(value[role])
            for role in ("time", "group")
            if value.get(role) is not None
        }
    return value


def _names(labels: Any) -> list[str]:
    is_one = isinstance(labels, str) or not isinstance(labels, Iterable)
    return [*map(column_name, [labels] if is_one else labels)]


def _codes(request: Json, dataset: Dataset) -> list[str]:
    """The frame's categoricals of numbers that the model will use. They are stored as numbers."""
    numbers = {each["name"] for each in dataset.info["columns"] if each["type"] == "number"}
    codes = [name for name in dataset.categoricals if name in numbers]
    if not codes:
        return []
    split = request.get("validation", {})
    others = {*map(request.get, _ROLES), split.get("time"), split.get("group")}
    used = {*request.get("features", numbers - others)} - {*request.get("exclude", ())}
    used.discard(target := request.get("target"))
    if request["type"] in _MAY_CLASSIFY and request.get("task") != "regression":
        used.add(target)
    return [name for name in codes if name in used]
