"""SQL over tables. Those that are not stored already are uploaded for the one statement."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from lineal import answers
from lineal.datasets import MOST_ROWS, Dataset, Rows, stored
from lineal.errors import LinealError, warn
from lineal.tables.base import FrameKind

if TYPE_CHECKING:
    from lineal.connection import Connection

TOO_LONG = "result_too_long"


@contextmanager
def statement(
    http: "Connection", sql: str, tables: Mapping[str, Rows] | None
) -> Iterator[tuple[answers.Json, FrameKind | None]]:
    """The request, and the kind of the first frame among the tables."""
    with ExitStack() as uploads:
        found = {
            name: uploads.enter_context(stored(http, rows, {}, keep=False))
            for name, rows in (tables or {}).items()
        }
        kind = next((each.kind for each in found.values() if each.kind), None)
        yield {"sql": sql, "tables": {name: each.id for name, each in found.items()}}, kind


def query(http: "Connection", request: answers.Json, limit: int | None) -> answers.Result:
    """With no limit, all rows or an error."""
    body = request | {"limit": MOST_ROWS if limit is None else limit}
    result: answers.Result = http.call(
        "POST", "/datasets/query", body=body, safety="safe", stage="Querying"
    )
    if result["truncated"] and limit is None:
        detail = f"The query gives over {MOST_ROWS:,} rows. Give a limit, or derive a dataset."
        raise LinealError(TOO_LONG, detail)
    warn(result["warnings"])
    return result


def derive(http: "Connection", request: answers.Json) -> Dataset:
    info = http.call("POST", "/datasets/derive", body=request, safety="keyed", stage="Querying")
    warn(info["warnings"])
    return Dataset(http, info)
