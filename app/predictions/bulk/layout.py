"""Predictions as the columns of a table. Which columns depends on the model and options alone."""

from typing import Any

import numpy as np
import polars as pl

from app.predictions.schemas import PredictOptions
from core.base import Floats
from core.scoring.predictor import Predictor
from core.scoring.scorer import Prediction, Scored

_BETWEEN_WARNINGS = "; "


class Layout:
    def __init__(self, predictor: Predictor, options: PredictOptions) -> None:
        self._predictor, self._options, self._classes = predictor, options, predictor.target.names
        self._labels = pl.Series(predictor.target.classes or [0.0], strict=False)
        self._inputs = [given.column.name for given in predictor.plan.inputs]
        self._names = ["value", *(f"probability_{name}" for name in self._classes)]
        if options.interval:
            self._names += ["interval_low", "interval_high"]
        if options.explain:
            self._names += ["against"] * (len(self._classes) > 2)
            self._names += ["baseline", *(f"contribution_{name}" for name in self._inputs)]
        self._names.append("warnings")

    @property
    def width(self) -> int:
        return len(self._names)

    def of_scored(self, scored: Scored) -> pl.DataFrame:
        predicted = scored.predicted
        columns: list[pl.Series | Floats] = [predicted]
        if self._classes:
            columns = [self._labels.gather(self._predictor.chosen_classes(predicted)), *predicted.T]
        if scored.intervals is not None:
            columns += [*scored.intervals.T]
        if explained := scored.explanations:
            if len(self._classes) > 2:
                columns.append(self._labels.gather(explained.rivals[:, 1]))
            columns += [*explained.figures.T]
        warnings = pl.Series(dtype=pl.String).extend_constant(None, len(predicted))
        for code, field, rows, _ in scored.reading.oddities:
            earlier = (warnings.gather(rows) + _BETWEEN_WARNINGS).fill_null("")
            warnings = warnings.scatter(rows, earlier + _warning(code, field.name))
        return pl.DataFrame(dict(zip(self._names, [*columns, warnings], strict=True)))

    def of_predictions(self, predictions: list[Prediction]) -> pl.DataFrame:
        def found(*keys: str | int) -> list[Any]:
            values: list[Any] = predictions
            for key in keys:
                values = [each[key] for each in values]
            return values

        def figures(*keys: str | int) -> Floats:
            return np.array(found(*keys), dtype=float)

        def labels(*keys: str) -> pl.Series:
            return pl.Series(found(*keys), dtype=self._labels.dtype, strict=False)

        columns = [labels("value"), *(figures("probabilities", name) for name in self._classes)]
        if self._options.interval:
            columns += [figures("interval", 0), figures("interval", 1)]
        if self._options.explain:
            if len(self._classes) > 2:
                columns.append(labels("explanation", "against"))
            columns.append(figures("explanation", "baseline"))
            columns += [figures("explanation", "contributions", name) for name in self._inputs]
        warnings = pl.Series(list(map(_warnings_of, predictions)), dtype=pl.String)
        return pl.DataFrame(dict(zip(self._names, [*columns, warnings], strict=True)))


def _warning(code: str, column: str) -> str:
    return f"{code}: {column}"


def _warnings_of(prediction: Prediction) -> str | None:
    warnings = prediction.get("warnings", ())
    return _BETWEEN_WARNINGS.join(_warning(w["code"], w["column"]) for w in warnings) or None
