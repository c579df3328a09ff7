"""Stored tables, and the other ways in which a caller can give rows."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, Protocol, TypeAlias

from lineal import answers
from lineal.errors import LinealError, warn
from lineal.routes import route
from lineal.tables.base import FrameKind, Table
from lineal.tables.cells import column_name
from lineal.tables.kinds import To, chosen_kind, from_items, table_of
from lineal.tables.labels import label_options

if TYPE_CHECKING:
    from lineal.connection import Connection

MOST_ROWS = 100_000  # In one JSON answer.


class Dataset:
    """A table that the service holds."""

    def __init__(
        self, http: "Connection", info: answers.Dataset, kind: FrameKind | None = None
    ) -> None:
        self._http = http
        self.info = info
        """Its columns, how it was read, and the rest."""
        self.id, self.name, self.rows = info["id"], info["name"], info["rows"]
        self.kind = kind
        """Of the frame that it was uploaded from. Answers about it are of the same."""

    def __repr__(self) -> str:
        size = f"{self.rows:,} rows, {len(self.info['columns']):,} columns"
        return f"<lineal.Dataset {self.id} {self.name!r}: {size}>"

    def profile(self, target: Hashable = None) -> answers.Profile:
        """Statistics for each column, correlations and alerts."""
        params = {"target": None if target is None else column_name(target)}
        found: answers.Profile = self._http.call(
            "GET", route("datasets", self.id, "profile"), params=params, stage="Profiling"
        )
        return found

    def read(self, limit: int | None = None, *, to: To | None = None) -> Any:
        """Its typed rows, or the first `limit`."""
        kind, columns = chosen_kind(to, self.kind), self.info["columns"]
        page = min(MOST_ROWS, 1 + 10 * MOST_ROWS // len(columns))
        items = self._http.items(route("datasets", self.id, "rows"), limit, page)
        return from_items(columns, items, kind)

    def delete(self) -> None:
        """Models that were trained on it keep serving."""
        self._http.call("DELETE", route("datasets", self.id))


class Frame(Protocol):
    """A DataFrame of pandas or Polars, named so that a type checker needs neither."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def columns(self) -> Any: ...


class _LazyFrame(Protocol):
    def collect(self) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
Rows: TypeAlias = Frame | _LazyFrame | Iterable[Mapping[Any, Any]] | FilePath | Dataset
Source: TypeAlias = Table | Path | Dataset


def is_dataset_id(given: object) -> bool:
    is_like_one = isinstance(given, str) and re.fullmatch(r"ds_\w+", given)
    return bool(is_like_one) and not Path(str(given)).exists()


def path_of(given: FilePath) -> Path:
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path's own fails on ~draft.csv.


def find(http: "Connection", dataset_id: str) -> Dataset:
    return Dataset(http, http.call("GET", route("datasets", dataset_id)))


def source_of(http: "Connection", rows: Rows, *, with_index: bool) -> Source:
    if isinstance(rows, Dataset):
        return rows
    if is_dataset_id(rows):
        return find(http, str(rows))
    if isinstance(rows, str | os.PathLike):
        return path_of(rows)
    return table_of(rows, with_index=with_index)


@contextmanager
def body_of(source: Source) -> Iterator[answers.Json | IO[bytes]]:
    if isinstance(source, Dataset):
        yield {"dataset": source.id}
    elif isinstance(source, Path):
        with source.open("rb") as file:
            yield file
    elif not source.names:
        raise LinealError("invalid_table", "The table is empty: it has no columns.")
    else:
        with TemporaryFile() as file:
            source.write(file)
            yield file


def post_rows(
    http: "Connection", path: str, rows: Rows, params: Mapping[str, Any], stage: str
) -> Any:
    """To a route that does no harm if it gets them twice."""
    with body_of(source_of(http, rows, with_index=True)) as body:
        answer = http.call("POST", path, params=params, body=body, safety="safe", stage=stage)
    warn(answer.get("warnings"))
    return answer


def upload(http: "Connection", source: Table | Path, options: Mapping[str, Any]) -> Dataset:
    params = {name: value for name, value in options.items() if value is not None}
    notices: list[answers.Notice] = []
    if isinstance(source, Path):
        params["name"] = params.get("name") or source.name.encode(errors="replace").decode()[:200]
    else:
        labels, notices = label_options(source, params)
        params |= labels
    with body_of(source) as body:
        info = http.call(
            "POST", "/datasets", params=params, body=body, safety="keyed", stage="Reading"
        )
    dataset = Dataset(http, info, None if isinstance(source, Path) else source.kind)
    with discarded_on_failure(dataset):  # The caller may have made warnings errors.
        warn([*notices, *info["warnings"]])
    return dataset


@contextmanager
def stored(
    http: "Connection", rows: Rows, options: Mapping[str, Any], *, keep: bool
) -> Iterator[Dataset]:
    """The rows as a dataset. One that is uploaded here stays only if asked to and all goes well."""
    source = source_of(http, rows, with_index=False)
    if isinstance(source, Dataset):
        yield source
        return
    dataset = upload(http, source, options)
    with discarded_on_failure(dataset):
        yield dataset
    if not keep:
        _discard(dataset)


@contextmanager
def discarded_on_failure(dataset: Dataset) -> Iterator[None]:
    try:
        yield
    except BaseException:
        _discard(dataset)
        raise


def _discard(dataset: Dataset) -> None:
    with suppress(LinealError):  # It would hide the answer, or the first error.
        dataset.delete()
