"""From rows and settings to a job, and to its end."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from lineal.answers import Json
from lineal.datasets import Rows, stored
from lineal.errors import LinealError
from lineal.jobs import Job
from lineal.options import READING_OPTION
from lineal.routes import route
from lineal.tables.cells import column_name, column_names

if TYPE_CHECKING:
    from lineal.connection import Connection

_ROLES = ("exposure", "weights", "counts", "cluster")


@contextmanager
def submitted(
    http: "Connection", ref: str, action: str, rows: Rows, request: Json
) -> Iterator[Job]:
    """Rows that are uploaded here go with the model, or at once if the block fails."""
    path = route("models", ref, action)
    options = {"name": ref.partition("@")[0][:200], "inline": True}
    with _pointing_to_upload(), stored(http, rows, options, keep=True) as dataset:
        body = request | {"dataset": dataset.id}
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


@contextmanager
def _pointing_to_upload() -> Iterator[None]:
    """The service may advise an option for reading, and `train` has none."""
    try:
        yield
    except LinealError as error:
        if error.status == 422 and re.search(READING_OPTION, error.detail):
            error.detail += " Give that to `upload`, and train on the dataset that it returns."
        raise


def request_of(settings: Mapping[str, Any]) -> Json:
    return {"type": "auto"} | {
        "lambda" if name == "lambda_" else name: _with_column_names(name, value)
        for name, value in settings.items()
        if value is not None
    }


def _with_column_names(setting: str, value: Any) -> Any:
    """A frame's columns may be labelled by numbers or tuples."""
    if setting in ("target", *_ROLES):
        return column_name(value)
    if setting in ("features", "exclude"):
        return column_names(value)
    if setting == "interactions" and isinstance(value, Iterable):
        return [*map(column_names, value)]
    if setting == "validation" and isinstance(value, Mapping):
        return {**value} | {
            role: column_name(value[role])
            for role in ("time", "group")
            if value.get(role) is not None
        }
    return value
