"""Some rows, scored. They can be had as records or as a table, whichever way they were scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from app.predictions.bulk.kept import kept_columns, kept_of_records
from app.predictions.bulk.layout import Layout
from app.predictions.schemas import PredictOptions
from app.predictions.tally import Tally
from core.base import Ints
from core.scoring.inputs import Field, RowWarning
from core.scoring.scorer import Prediction, Scored, Scorer
from core.tables.values import read_series
from core.terms.parts import Cells

_PROBABILITIES = 1_000_000  # The most that are held at a time.
_CELLS_AS_RECORDS = 100_000  # Records take far more memory than a frame does.


class Oddity(NamedTuple):
    """The rows of a frame that earn one warning in one column."""

    code: str
    field: Field
    rows: Ints
    values: pl.Series

    def warnings(self, start: int, stop: int) -> Iterator[tuple[int, RowWarning]]:
        """Those of a stretch of the frame's rows."""
        within = slice(*self.rows.searchsorted([start, stop]).tolist())
        for row, value in zip(self.rows[within].tolist(), self.values[within], strict=True):
            yield row, self.field.warning(self.code, value)


@dataclass(frozen=True)
class RecordBatch:
    layout: Layout
    kept: list[pl.Series]
    predictions: list[Prediction]

    def records(self) -> Iterator[Prediction]:
        return iter(self.predictions)

    def table(self) -> pl.DataFrame:
        return self.layout.of_predictions(self.predictions)


@dataclass(frozen=True)
class FrameBatch:
    layout: Layout
    kept: list[pl.Series]
    scored: Scored
    oddities: list[Oddity]

    def records(self) -> Iterator[Prediction]:
        step = 1 + _CELLS_AS_RECORDS // (1 + len(self.layout.classes) + 4 * len(self.oddities))
        for start in range(0, len(self.scored.values), step):
            yield from self._records(start, start + step)

    def _records(self, start: int, stop: int) -> list[Prediction]:
        values, probabilities = self.scored.values, self.scored.probabilities
        records: list[Prediction] = [{"value": value} for value in values[start:stop].to_list()]
        if probabilities is not None:
            for record, shares in zip(records, probabilities[start:stop].tolist(), strict=True):
                record["probabilities"] = dict(zip(self.layout.classes, shares, strict=True))
        for oddity in self.oddities:
            for row, warning in oddity.warnings(start, stop):
                records[row - start].setdefault("warnings", []).append(warning)
        return records

    def table(self) -> pl.DataFrame:
        warned = [(oddity.code, oddity.field.name, oddity.rows) for oddity in self.oddities]
        return self.layout.of_scores(self.scored.values, self.scored.probabilities, warned)


Batch: TypeAlias = RecordBatch | FrameBatch


class Batcher:
    """Scores rows in the order given, and keeps count of them."""

    def __init__(self, scorer: Scorer, options: PredictOptions) -> None:
        self.tally = Tally()
        self._scorer, self._options = scorer, options
        self._layout = Layout(scorer, options)

    def of_records(self, rows: Sequence[Any]) -> RecordBatch:
        predictions = self._predict(rows)
        kept = kept_of_records(rows, self._options.keep)
        return RecordBatch(self._layout, kept, predictions)

    def of_frame(self, frame: pl.DataFrame) -> Iterator[Batch]:
        step = _PROBABILITIES // max(len(self._layout.classes), 1)
        for start in range(0, max(len(frame), 1), step):
            yield from self._of_slice(frame.slice(start, step))

    def _of_slice(self, frame: pl.DataFrame) -> Iterator[Batch]:
        # Done for explanations too, since it numbers a bad row from the start of the table.
        scored = self._scorer.score_frame(
            frame, first_row=self.tally.rows, strict=self._options.strict
        )
        columns = frame.to_dict()
        kept = kept_columns(columns, self._options.keep)
        if self._options.explain or self._options.interval:
            yield from self._row_by_row(columns, kept, len(frame))
            return
        oddities = list(self._oddities(columns, scored))
        for oddity in oddities:
            row, warning = next(oddity.warnings(0, len(frame)))
            self.tally.warn(warning, self.tally.rows + row, len(oddity.rows))
        self.tally.rows += len(frame)
        yield FrameBatch(self._layout, kept, scored, oddities)

    def _row_by_row(
        self, columns: dict[str, pl.Series], kept: list[pl.Series], rows: int
    ) -> Iterator[RecordBatch]:
        inputs = self._scorer.inputs
        cells = {name: _nan_as_gap(inputs.series_for(name, columns)) for name in inputs.fields}
        step = 1 + _CELLS_AS_RECORDS // (1 + len(cells) + 4 * len(self._layout.classes))
        for start in range(0, max(rows, 1), step):
            some = {name: series.slice(start, step).to_list() for name, series in cells.items()}
            places = range(min(step, rows - start))
            records = [{name: values[at] for name, values in some.items()} for at in places]
            own = [series.slice(start, step) for series in kept]
            yield RecordBatch(self._layout, own, self._predict(records))

    def _predict(self, rows: Sequence[object]) -> list[Prediction]:
        options = self._options
        predictions = self._scorer.predict(
            rows, strict=options.strict, explain=options.explain, interval=options.interval
        )
        self.tally.add(predictions)
        return predictions

    def _oddities(self, columns: dict[str, pl.Series], scored: Scored) -> Iterator[Oddity]:
        """Finds the rows behind the scorer's counts, reading only the columns that it names."""
        inputs = self._scorer.inputs
        for name in dict.fromkeys(name for _, name in scored.warnings):
            field = inputs.fields[name]
            typed, _ = read_series(field.column, inputs.series_for(name, columns))
            parts = [field.number] if field.number else field.levels.parts if field.levels else []
            for code, mask in field.oddities(typed, Cells.of({name: typed}, parts, len(typed))):
                if len(rows := np.flatnonzero(mask)):
                    yield Oddity(code, field, rows, typed.gather(rows))


def _nan_as_gap(series: pl.Series) -> pl.Series:
    return series.fill_nan(None) if series.dtype.is_float() else series
