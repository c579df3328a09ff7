"""Where a caller starts."""

import os
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any, Literal, Self, Unpack, cast

from lineal import answers, queries
from lineal.datasets import Dataset, FilePath, Rows, find, path_of, source_of, upload
from lineal.errors import LinealError
from lineal.jobs import Job
from lineal.models import Model
from lineal.options import Settings, UploadOptions
from lineal.protocols import Mlflow, OpenInference
from lineal.routes import route
from lineal.tables.kinds import To, chosen_kind, from_items
from lineal.training import request_of, submitted


class Client:
    """A Lineal service. `url` and `key` default to LINEAL_URL and LINEAL_API_KEY.

    `timeout` is the longest silence, in seconds. By default, the service limits its own work.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float | None = None,
        retries: int = 3,
    ) -> None:
        from lineal.connection import Connection  # Late, since httpx takes a tenth of a second.

        url = url or os.environ.get("LINEAL_URL") or "http://localhost:8000"
        key = os.environ.get("LINEAL_API_KEY") if key is None else key
        self.http = Connection(url, key, timeout, retries)
        self.v2, self.mlflow = OpenInference(self.http), Mlflow(self.http)

    def __repr__(self) -> str:
        return f"<lineal.Client {self.http.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def upload(self, rows: Rows, **options: Unpack[UploadOptions]) -> Dataset:
        """Stores a frame, records or a file, until it is deleted. A frame's index is left out."""
        source = source_of(self.http, rows, with_index=False)
        if isinstance(source, Dataset):
            raise TypeError(f"{source.id} is stored already.")
        return upload(self.http, source, options)

    def dataset(self, id: str) -> Dataset:
        return find(self.http, id)

    def datasets(self, limit: int | None = None) -> list[Dataset]:
        """Newest first."""
        return [Dataset(self.http, info) for info in self.http.items("/datasets", limit)]

    def query(
        self,
        sql: str,
        tables: Mapping[str, Rows] | None = None,
        *,
        limit: int | None = None,
        to: To | None = None,
    ) -> Any:
        """The rows of one SELECT, as the kind of frame that is among its tables, or records."""
        with queries.statement(self.http, sql, tables) as (request, usual):
            kind = chosen_kind(to, usual)
            result = queries.query(self.http, request, limit)
        return from_items(result["columns"], result["items"], kind)

    def derive(
        self,
        sql: str,
        tables: Mapping[str, Rows] | None = None,
        *,
        name: str | None = None,
        types: Mapping[str, Literal["category", "text", "id"]] | None = None,
    ) -> Dataset:
        """Stores the rows of one SELECT."""
        with queries.statement(self.http, sql, tables) as (request, _):
            return queries.derive(self.http, request | {"name": name, "types": types or {}})

    def train(self, name: str, rows: Rows, **settings: Unpack[Settings]) -> Model:
        """Waits for the new version. Ctrl-C cancels it.

        Rows that are no dataset yet are deleted with the model, or at once if training fails.
        """
        with submitted(self.http, name, "train", rows, request_of(settings)) as job:
            job.finish()
        return Model(self.http, job.wait())

    def submit(self, name: str, rows: Rows, **settings: Unpack[Settings]) -> Job:
        """As `train`, without waiting."""
        with submitted(self.http, name, "train", rows, request_of(settings)) as job:
            return job

    def job(self, id: str) -> Job:
        return Job(self.http, self.http.call("GET", route("jobs", id)))

    def jobs(
        self,
        model: str | None = None,
        status: answers.Status | None = None,
        limit: int | None = None,
    ) -> list[Job]:
        """Newest first."""
        found = self.http.items("/jobs", limit, model=model, status=status)
        return [Job(self.http, info) for info in found]

    def model(self, ref: str) -> Model:
        """`houses` for the live version, or `houses@3`, `houses@latest` or `houses@ALIAS`."""
        try:
            self.mlflow.probe(ref)  # Quick, and open to a key for predictions only.
        except LinealError as error:
            if error.status == 404:  # In MLflow's shape, which has no code.
                code = "version_not_found" if self._has(ref) else "model_not_found"
                raise LinealError(code, error.detail, error.status) from None
            if error.status != 500:  # A damaged model can still be deleted.
                raise
        return Model(self.http, ref)

    def _has(self, ref: str) -> bool:
        """Whether the model exists, in any version."""
        with suppress(LinealError):
            return bool(self.v2.ready(ref.partition("@")[0]))
        return False

    def models(self) -> list[answers.ModelItem]:
        return list(self.http.items("/models"))

    def import_model(
        self, name: str, export: bytes | FilePath, *, promote: bool = False, force: bool = False
    ) -> Model:
        """Adds a JSON export, or the file that holds one, as a new version."""
        path, params = route("models", name, "import"), {"promote": promote, "force": force}
        with BytesIO(export) if isinstance(export, bytes) else path_of(export).open("rb") as file:
            added = self.http.call("POST", path, params=params, body=file, stage="Importing")
        return Model(self.http, f"{name}@{added['version']}")

    def ready(self) -> answers.Readiness:
        """Raises unless the service can take requests."""
        return cast(answers.Readiness, self.http.call("GET", "/health/ready"))

    def live(self) -> answers.Json:
        """Raises unless the service's process answers."""
        return cast(answers.Json, self.http.call("GET", "/health/live"))

    def prometheus(self) -> str:
        """The service's own counters."""
        return self.http.read("/metrics").decode()
