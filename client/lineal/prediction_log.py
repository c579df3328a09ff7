"""The predictions that a model keeps, and what came of them."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Unpack, cast

from lineal.answers import Json, LoggedPrediction, Logging, OutcomesReceipt
from lineal.datasets import Dataset, Rows, post_rows
from lineal.errors import LinealError, warn
from lineal.options import FileOptions
from lineal.routes import route
from lineal.tables.cells import column_name

if TYPE_CHECKING:
    from lineal.connection import Connection


class PredictionLog:
    """One log serves all versions of a model."""

    def __init__(self, http: "Connection", name: str, ref: str) -> None:
        self._http, self._name, self._ref = http, name, ref

    def start(self, key: Hashable = None, *, days: float | None = None) -> Logging:
        """`key` is the column by which a prediction is found, and meets its outcome.

        A running log keeps what is not given. The service would reset it, and forget older entries.
        """
        body = self._running()
        if key is not None:
            body["key"] = column_name(key)
        if days is not None:
            body["days"] = days
        return cast(Logging, self._http.call("PUT", self._route("logging"), body=body))

    def settings(self) -> Logging:
        return cast(Logging, self._http.call("GET", self._route("logging")))

    def erase(self) -> None:
        """Stops logging, and deletes all predictions and outcomes."""
        self._http.call("DELETE", self._route("logging"))

    def predictions(self, key: object = None, *, limit: int | None = 100) -> list[LoggedPrediction]:
        """Newest first."""
        return list(self._http.items(self._route("predictions"), limit, key=key))

    def add_outcomes(self, rows: Rows, **options: Unpack[FileOptions]) -> OutcomesReceipt:
        """Rows with the key and the target. An outcome replaces an earlier one for its key."""
        receipt = post_rows(self._http, self._route("outcomes"), rows, options, "Matching")
        return cast(OutcomesReceipt, receipt)

    def to_dataset(self, name: str | None = None) -> Dataset:
        """The logged inputs that have an outcome, to retrain on."""
        path = route("models", self._ref, "predictions", "dataset")
        info = self._http.call("POST", path, params={"name": name}, stage="Saving")
        warn(info["warnings"])
        return Dataset(self._http, info)

    def _running(self) -> Json:
        try:
            running = self.settings()
        except LinealError as error:
            if error.code != "logging_off":
                raise
            return {}
        return {"key": running["key"], "days": running["days"]}

    def _route(self, step: str) -> str:
        return route("models", self._name, step)
