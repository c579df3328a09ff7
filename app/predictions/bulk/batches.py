"""Some rows, scored. They can be had as records or as a table, whichever way they were scored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from app.predictions.bulk.kept import kept_columns, kept_of_records
from app.predictions.bulk.layout import Layout
from app.predictions.schemas import PredictOptions
from app.predictions.tally import Tally
from core.scoring.scorer import Prediction, Scored, Scorer

_CELLS_AS_RECORDS = 100_000  # Records take far more memory than a frame does.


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
    scorer: Scorer
    scored: Scored

    def records(self) -> Iterator[Prediction]:
        step = 1 + _CELLS_AS_RECORDS // (self.layout.width + 4 * len(self.scored.reading.oddities))
        for start in range(0, len(self.scored.predicted), step):
            yield from self.scorer.records(self.scored, start, start + step)

    def table(self) -> pl.DataFrame:
        return self.layout.of_scored(self.scored)


Batch: TypeAlias = RecordBatch | FrameBatch


class Batcher:
    """Scores rows in the order given, and keeps count of them."""

    def __init__(self, scorer: Scorer, options: PredictOptions) -> None:
        self.tally = Tally()
        self._scorer, self._options = scorer, options
        self._layout = Layout(scorer.predictor, options)

    def of_records(self, rows: Sequence[Any]) -> RecordBatch:
        options = self._options
        predictions = self._scorer.predict(
            rows, strict=options.strict, explain=options.explain, interval=options.interval
        )
        self.tally.add(predictions)
        return RecordBatch(self._layout, kept_of_records(rows, options.keep), predictions)

    def of_frame(self, frame: pl.DataFrame) -> Iterator[Batch]:
        step = self._scorer.rows_at_once(self._options.explain, self._options.interval)
        for start in range(0, max(len(frame), 1), step):
            yield self._of_slice(frame.slice(start, step))

    def _of_slice(self, frame: pl.DataFrame) -> FrameBatch:
        options, first_row = self._options, self.tally.rows
        scored = self._scorer.score_frame(
            frame,
            first_row=first_row,
            strict=options.strict,
            explain=options.explain,
            interval=options.interval,
        )
        for oddity in scored.reading.oddities:
            [(row, warning)] = oddity.warnings(0, oddity.rows[0] + 1)
            self.tally.warn(warning, first_row + row, len(oddity.rows))
        self.tally.rows += len(frame)
        return FrameBatch(
            self._layout, kept_columns(frame.to_dict(), options.keep), self._scorer, scored
        )
