"""A model, or one version of it."""

import shutil
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack, cast, overload

from lineal import answers, notebook, predictions
from lineal.datasets import FilePath, Frame, Rows, path_of, post_rows, source_of
from lineal.errors import LinealError, warn
from lineal.options import EvaluateOptions, FileOptions, PredictOptions, Promotion
from lineal.prediction_log import PredictionLog
from lineal.routes import route, type_by_suffix
from lineal.tables.cells import column_name
from lineal.tables.kinds import To, chosen_kind
from lineal.training import submitted

if TYPE_CHECKING:
    from lineal.connection import Connection

F = TypeVar("F", bound=Frame)


class Model:
    """`houses@3` is one version. `houses` and `houses@ALIAS` follow their alias as it moves."""

    def __init__(self, http: "Connection", ref: str) -> None:
        self._http, self.ref = http, ref
        self.name, _, self._tag = ref.partition("@")
        self.log = PredictionLog(http, self.name, ref)

    def __repr__(self) -> str:
        return f"<lineal.Model {self.ref}>"

    def _repr_html_(self) -> str | None:
        try:
            model = self.describe()
            one = Model(self._http, f"{self.name}@{model['version']}")
            return notebook.model_html(model, one.metrics()["headline"], one.plots())
        except LinealError:  # Such as a key for predictions only. The plain repr is shown.
            return None

    @property
    def version(self) -> int:
        return int(self._tag) if self._tag.isdecimal() else self.describe()["version"]

    @property
    def standing(self) -> answers.Standing:
        """The one overall judgement."""
        return self.describe()["standing"]

    def describe(self) -> answers.ModelDetail:
        """Its inputs, settings, coefficients and warnings."""
        return cast(answers.ModelDetail, self._get())

    def metrics(
        self, *, beta: float | None = None, threshold: float | None = None
    ) -> answers.Assessment:
        return cast(answers.Assessment, self._get("metrics", beta=beta, threshold=threshold))

    def diagnostics(self) -> answers.Diagnostics:
        return cast(answers.Diagnostics, self._get("diagnostics"))

    def effects(self) -> answers.Effects:
        effects: answers.Effects = self._get("effects")
        warn(effects["warnings"])
        return effects

    def plots(self) -> str:
        """An HTML page with a plot of each effect."""
        return self._http.read(self._route("effects", "plots")).decode()

    def report(self) -> str:
        """An HTML page."""
        return self._http.read(self._route("report"), stage="Reporting").decode()

    def export(
        self,
        format: Literal["json", "onnx", "sql"] = "json",
        *,
        dialect: Literal["sqlite", "postgres"] | None = None,
        keep: Sequence[Hashable] = (),
    ) -> bytes:
        params = {"format": format, "dialect": dialect, "keep": keep}
        return self._http.read(self._route("export"), params=params, stage="Exporting")

    @overload
    def predict(self, rows: F, **options: Unpack[PredictOptions]) -> F: ...

    @overload
    def predict(
        self, rows: Iterable[Mapping[Any, Any]] | FilePath, **options: Unpack[PredictOptions]
    ) -> list[answers.Prediction]: ...

    @overload
    def predict(
        self, rows: Rows, *, to: To | None = None, **options: Unpack[PredictOptions]
    ) -> Any: ...

    def predict(
        self, rows: Rows, *, to: To | None = None, **options: Unpack[PredictOptions]
    ) -> Any:
        """A frame gets a frame of its kind, with its index. Records and files get records."""
        source = source_of(self._http, rows, with_index=True)
        kind = chosen_kind(to, None if isinstance(source, Path) else source.kind)
        return predictions.predict(self._http, self.ref, source, kind, options)

    def predict_to(self, output: FilePath, rows: Rows, **options: Unpack[PredictOptions]) -> int:
        """Writes a file of the format that its suffix names, and counts the rows scored."""
        path = path_of(output)
        accept = type_by_suffix(path.suffix)
        source = source_of(self._http, rows, with_index=True)
        with (
            predictions.scored(self._http, self.ref, source, options, accept) as (content, count),
            path.open("wb") as file,
        ):
            shutil.copyfileobj(content, file)
        return count

    def evaluate(self, rows: Rows, **options: Unpack[EvaluateOptions]) -> answers.Json:
        """Its metrics on rows that have the target, and a verdict on whether it has decayed."""
        if options.get("by") is not None:
            options["by"] = column_name(options["by"])
        return cast(answers.Json, self._post("evaluate", rows, options, "Evaluating"))

    def compare(
        self, against: "Model | str", rows: Rows, **options: Unpack[FileOptions]
    ) -> answers.Comparison:
        """Whether it errs less on these rows than another version does, beyond chance."""
        params = {"against": against.ref if isinstance(against, Model) else against, **options}
        return cast(answers.Comparison, self._post("compare", rows, params, "Comparing"))

    def drift(self, rows: Rows, **options: Unpack[FileOptions]) -> answers.MeasuredDrift:
        """How far each input has moved from the training rows."""
        return cast(answers.MeasuredDrift, self._post("drift", rows, options, "Measuring"))

    def monitor(self, period: answers.Period | None = None) -> answers.Monitor:
        """How it does on its logged predictions and their outcomes."""
        return cast(answers.Monitor, self._get("monitor", period=period))

    def monitor_plots(self, period: answers.Period | None = None) -> str:
        """An HTML page."""
        return self._http.read(self._route("monitor", "plots"), params={"period": period}).decode()

    def retrain(self, rows: Rows, **promotion: Unpack[Promotion]) -> "Model":
        """A new version, from this one's request and other rows."""
        with submitted(self._http, self.ref, "retrain", rows, dict(promotion)) as job:
            job.finish()
        return Model(self._http, job.wait())

    def revise(
        self, threshold: float | Mapping[str, Any], *, promote: bool = False, force: bool = False
    ) -> "Model":
        """A new version with another threshold, without training."""
        body = {"threshold": threshold, "promote": promote, "force": force}
        added = self._http.call("POST", self._route("revise"), body=body)
        return Model(self._http, f"{self.name}@{added['version']}")

    def promote(self, alias: str = "live", *, force: bool = False) -> answers.Alias:
        """Points the alias at this version."""
        body = {"version": self.version, "force": force}
        return cast(answers.Alias, self._http.call("PUT", self._alias(alias), body=body))

    def versions(self) -> list[answers.VersionItem]:
        """All of the model's, oldest first."""
        return list(self._http.items(route("models", self.name, "versions"), page=100))

    def history(self, alias: str = "live") -> list[answers.AliasMove]:
        """Each move of the alias, newest first."""
        return list(self._http.items(self._alias(alias, "history")))

    def delete_alias(self, alias: str) -> None:
        self._http.call("DELETE", self._alias(alias))

    def delete(self) -> None:
        """`houses@3` deletes that version. `houses` deletes them all, and the log."""
        self._http.call("DELETE", self._route())

    def _route(self, *steps: str) -> str:
        return route("models", self.ref, *steps)

    def _alias(self, *steps: str) -> str:
        return route("models", self.name, "aliases", *steps)

    def _get(self, *steps: str, **params: Any) -> Any:
        return self._http.call("GET", self._route(*steps), params=params, stage="Reading")

    def _post(self, step: str, rows: Rows, params: Mapping[str, Any], stage: str) -> Any:
        return post_rows(self._http, self._route(step), rows, params, stage)
