"""The rows that a search learns from, held in memory and read however a candidate wants them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl

from core.base import Bools, Floats
from core.execution.passes import Chunks
from core.fitting.data import Batch, TrainingData
from core.fitting.excerpts import rows_of
from core.fitting.frame import ModelFrame
from core.fitting.request import check_request
from core.fitting.splits import Split
from core.profile.variables import Quantities
from core.settings import Settings
from core.tables.columns import Column
from core.tables.values import read_series
from core.terms.learning import wanted_parts
from core.terms.parts import Cells, Part
from core.terms.target import Target

_FEWEST_ROWS, _MOST_ROWS = 500, 30_000
_MOST_CELLS = 1_000_000  # Rows × columns × classes.


@dataclass(frozen=True)
class SearchSample:
    request: Settings
    """The caller's own, as a plain model."""
    plain: TrainingData
    """The whole table, as that request reads it."""
    chosen: Bools
    split: Split
    stored: dict[str, pl.Series]
    y: Floats
    weight: Floats
    lowest: dict[str, float]
    """Of each number, in the whole table: a logarithm must be defined for every row."""
    _parsed: dict[tuple[Part, tuple[Column, ...]], Any] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Settings, plain: TrainingData, among: Bools) -> Self:
        table, chosen = plain.table, _thinned(plain, among)
        names = [plain.target.column.name, *(column.name for column in plain.features)]
        stored = rows_of(table, np.flatnonzero(chosen), names).to_dict()
        pairs = plain.among(chosen).map(lambda batch: (batch.y, batch.weight))
        y, weight = map(np.concatenate, zip(*pairs, strict=True))
        split = plain.splitter.for_tuning(chosen)
        return cls(request, plain, chosen, split, stored, y, weight, _lowest(plain))

    @property
    def rows(self) -> int:
        return len(self.y)

    def numbers(self, column: Column) -> Quantities:
        return Quantities(self._cells(Part(column=column.name, view="number"), (column,)))

    def frame(self, settings: Settings) -> ModelFrame:
        settings = settings.with_defaults()
        table = self.plain.table
        features = check_request(settings, table.columns, table.rows).features
        columns, parts = {c.name: c for c in features}, wanted_parts(features, settings)
        cells = {p: self._cells(p, tuple(columns[name] for name in p.columns)) for p in parts}
        batch = Batch(Cells(self.rows, cells), self.y, self.weight, np.flatnonzero(self.chosen))
        data = replace(
            self.plain,
            settings=settings,
            features=features,
            target=Target.of(self.plain.target.column, self.plain.target.classes, settings),
            parts=parts,
            batches=Chunks([batch]),
            usable=self.chosen,
        )
        return ModelFrame.of(data, self.chosen)

    def _cells(self, part: Part, columns: tuple[Column, ...]) -> Any:
        if (part, columns) not in self._parsed:
            typed = {c.name: read_series(c, self.stored[c.name])[0] for c in columns}
            self._parsed[part, columns] = part.of_column(typed)
        return self._parsed[part, columns]


def _thinned(plain: TrainingData, among: Bools) -> Bools:
    cells_per_row = max(len(plain.features), 1) * max(len(plain.target.classes) - 1, 1)
    most = min(max(_MOST_CELLS // cells_per_row, _FEWEST_ROWS), _MOST_ROWS)
    if among.sum() <= most:
        return among
    split = plain.splitter.shuffling().holdout(among, most / among.sum())
    return split.held_out_rows(split.folds[0])


def _lowest(plain: TrainingData) -> dict[str, float]:
    parts = [part for part in plain.parts if part.view == "number"]

    def of_batch(batch: Batch) -> Floats:
        columns = (batch.y, *(batch.cells.parts[part] for part in parts))
        return np.array([np.fmin.reduce(numbers, initial=np.inf) for numbers in columns])

    names = [plain.target.column.name, *(part.column for part in parts)]
    lowest = np.min([*plain.batches.map(of_batch)], axis=0)
    return dict(zip(names, lowest.tolist(), strict=True))
