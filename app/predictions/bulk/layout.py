"""Predictions as the columns of a table. Which columns depends on the model and options alone."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from app.predictions.schemas import PredictOptions
from core.base import Floats, Ints
from core.scoring.scorer import Prediction, Scorer

_BETWEEN_WARNINGS = "; "


class Layout:
    def __init__(self, scorer: Scorer, options: PredictOptions) -> None:
        target = scorer.predictor.target
        self.classes = target.names
        self._value_type = pl.Series(target.classes or [0.0], strict=False).dtype
        self._inputs = list(scorer.inputs.fields)
        self._options = options

    def of_scores(
        self,
        values: pl.Series,
        probabilities: Floats | None,
        warned: Iterable[tuple[str, str, Ints]],
    ) -> pl.DataFrame:
        """`warned` holds a code, a column and the rows that earned that warning."""
        columns: dict[str, pl.Series | Floats] = {"value": values}
        if probabilities is not None:
            columns |= zip(map(_probability, self.classes), probabilities.T, strict=True)
        warnings = pl.Series(dtype=pl.String).extend_constant(None, len(values))
        for code, column, rows in warned:
            earlier = (warnings.gather(rows) + _BETWEEN_WARNINGS).fill_null("")
            warnings = warnings.scatter(rows, earlier + _warning(code, column))
        return pl.DataFrame(columns | {"warnings": warnings})

    def of_predictions(self, predictions: list[Prediction]) -> pl.DataFrame:
        def figures(*keys: str | int) -> Floats:
            found = predictions
            for key in keys:
                found = [each[key] for each in found]  # type: ignore[index]
            return np.array(found, dtype=float)

        def labels(found: Iterable[object]) -> pl.Series:
            return pl.Series(list(found), dtype=self._value_type, strict=False)

        columns: dict[str, pl.Series | Floats] = {"value": labels(p["value"] for p in predictions)}
        columns |= {_probability(name): figures("probabilities", name) for name in self.classes}
        if self._options.interval:
            columns["interval_low"] = figures("interval", 0)
            columns["interval_high"] = figures("interval", 1)
        if self._options.explain:
            if len(self.classes) > 2:
                columns["against"] = labels(p["explanation"]["against"] for p in predictions)
            columns["baseline"] = figures("explanation", "baseline")
            for name in self._inputs:
                columns[f"contribution_{name}"] = figures("explanation", "contributions", name)
        columns["warnings"] = pl.Series(list(map(_warnings_of, predictions)), dtype=pl.String)
        return pl.DataFrame(columns)


def _probability(name: str) -> str:
    return f"probability_{name}"


def _warning(code: str, column: str) -> str:
    return f"{code}: {column}"


def _warnings_of(prediction: Prediction) -> str | None:
    warnings = prediction.get("warnings", ())
    return _BETWEEN_WARNINGS.join(_warning(w["code"], w["column"]) for w in warnings) or None
