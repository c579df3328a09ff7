"""A table as training sees it: the usable rows, parsed once into parts, a target and weights."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl

from core.base import Bools, Floats, Ints, Notice
from core.errors import InputError
from core.execution.passes import Chunks, Machines
from core.execution.prefetch import in_background
from core.fitting.copies import find_repeats
from core.fitting.excerpts import as_table, rows_of
from core.fitting.request import Roles
from core.fitting.splits import Splitter
from core.fitting.survey import read_part, roles_in, survey, survey_notices, usable_rows
from core.fitting.weights import Weighting, unfolded
from core.settings import ColumnSettings, Settings
from core.tables.columns import Column
from core.tables.table import Table
from core.terms.learning import wanted_parts
from core.terms.parts import Cells, Part
from core.terms.target import Target

# Sorting rows by content makes the folds independent of row order. It needs these cells in memory.
_SORTED_CELLS, _SORTED_COLUMNS = 2_000_000, 100


@dataclass(frozen=True)
class Batch:
    cells: Cells
    y: Floats
    """The target in its own units, or the class's place."""
    weight: Floats
    rows: Ints
    """Row numbers in the table."""
    counts: Floats | None = None
    """The observations that each row stands for, which `weight` includes. None is one each."""

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes + 24 * len(self.rows)

    @property
    def observations(self) -> int:
        return len(self.rows) if self.counts is None else int(self.counts.sum())

    @property
    def frequencies(self) -> Floats:
        return np.ones(len(self.rows)) if self.counts is None else self.counts

    def weighed_by(self, class_weights: Floats | None) -> Floats:
        by_class = 1.0 if class_weights is None else class_weights[self.y.astype(np.intp)]
        return self.weight * by_class

    def with_exact_values_of(self, names: list[str]) -> "Batch":
        """These numbers can then be read as levels too."""
        numbers = {name: self.cells.parts[Part(column=name, view="number")] for name in names}
        parts = (Part(column=name, view="level") for name in names)
        levels = Cells.of(numbers, parts, self.cells.rows)
        return replace(self, cells=Cells(levels.rows, {**self.cells.parts, **levels.parts}))

    @property
    def weight_of_one(self) -> Floats:
        """Of a single observation."""
        return self.weight if self.counts is None else self.weight / self.counts

    def among(self, chosen: Bools) -> "Batch":
        return self.where(chosen[self.rows])

    def where(self, keep: Bools) -> "Batch":
        if keep.all():
            return self
        counts = None if self.counts is None else self.counts[keep]
        return Batch(
            self.cells.where(keep), self.y[keep], self.weight[keep], self.rows[keep], counts
        )


@dataclass(frozen=True)
class TrainingData:
    table: Table
    settings: Settings
    features: list[Column]
    exposure: Column | None
    target: Target
    parts: dict[Part, ColumnSettings]
    batches: Chunks[Batch]
    usable: Bools
    """For each row of the table: it has a target, and a weight and a count above 0."""
    weighting: Weighting
    clusters: Ints | None
    """For each row of the table: its cluster's rank among all, or -1 for none."""
    splitter: Splitter
    entries: int | None
    """If the table is drawn from a list, such as of prices: how many different rows it has."""
    notices: list[Notice]
    sources: Ints | None = None
    """Where counts were unfolded: the caller's row that each row of `table` came from."""

    @classmethod
    def of(cls, table: Table, settings: Settings, machines: Machines) -> Self:
        data = cls._as_written(table, settings, machines)
        if settings.counts is None:
            return replace(data, notices=data.notices + _copy_notices(data))
        counts = np.concatenate([*data.batches.map(lambda batch: batch.counts)])
        if (pieces := unfolded(counts)) is None:
            return data
        sources = np.flatnonzero(data.usable)[pieces[0]]
        frame = rows_of(table, sources)
        frame = frame.with_columns(pl.Series(settings.counts, pieces[1]))
        columns = [
            Column(name=column.name, type="number") if column.name == settings.counts else column
            for column in table.columns
        ]
        written_out = cls._as_written(as_table(frame, columns), settings, machines)
        return replace(written_out, notices=data.notices, sources=sources)

    @classmethod
    def _as_written(cls, table: Table, settings: Settings, machines: Machines) -> Self:
        roles = roles_in(table, settings)
        parts_of_table = Chunks[int](range(len(table.parts)), machines=machines)
        sort_by = _sort_columns(roles, table.rows)
        surveys = list(parts_of_table.map(partial(survey, table, roles, settings, sort_by)))
        usable = np.concatenate([one.usable for one in surveys])
        if not usable.any():
            name = roles.target.name
            raise InputError("no_rows", f"No row has both a value for '{name}' and a weight.", name)
        kept = {name: pl.concat([s.kept[name] for s in surveys]) for name in surveys[0].kept}
        if settings.classifies:
            target = Target.of_classes(roles.target, kept[settings.target].filter(usable), settings)
        else:
            target = Target.of(roles.target, (), settings)
        weighed = (column.name for column in (roles.weights, roles.counts) if column)
        weighting = Weighting.of(roles, {name: kept[name].filter(usable) for name in weighed})
        parts = wanted_parts(roles.features, settings)
        sorting = in_background(partial(_splitter, kept, sort_by, target, settings, table.rows))
        batches = parts_of_table.map(partial(_batch, table, weighting, target, list(parts))).keep()
        splitter = sorting.result()
        compared = replace(roles, weights=None, counts=None).columns
        repeats = find_repeats(table, compared, usable, splitter.classes, machines)
        notices = roles.notices + survey_notices(surveys, roles, table.rows)
        if splitter.classes is not None:
            counts = weighting.counts(kept)
            sizes = np.bincount(
                splitter.classes[usable], None if counts is None else counts[usable]
            )
            notices += target.rare_classes(sizes)
        return cls(
            table=table,
            settings=settings,
            features=roles.features,
            exposure=roles.exposure,
            target=target,
            parts=parts,
            batches=batches,
            usable=usable,
            weighting=weighting,
            clusters=_ranks(kept, settings.cluster),
            splitter=replace(splitter, copies=repeats.copies),
            entries=repeats.entries,
            notices=notices,
        )

    def asked_as(self, settings: Settings) -> Self:
        """For settings that read the table as these do, and differ only in the model."""
        target = Target.of(self.target.column, self.target.classes, settings)
        return replace(self, settings=settings, target=target)

    @cached_property
    def originals(self) -> Bools:
        """The usable rows, with one of each set of copies."""
        return self.splitter.originals(self.usable)

    @property
    def share_of_originals(self) -> float:
        return float(self.originals.sum() / self.usable.sum())

    @property
    def rows_used(self) -> int:
        """Of the caller's table."""
        return int(self.usable.sum()) if self.sources is None else len(np.unique(self.sources))

    def source_of(self, row: int) -> int:
        return row if self.sources is None else int(self.sources[row])

    def among(self, chosen: Bools) -> Chunks[Batch]:
        return self.batches.map(lambda batch: batch.among(chosen))


def _sort_columns(roles: Roles, rows: int) -> list[str]:
    """Weights and counts come last, where they only break ties."""
    others = sorted(column.name for column in roles.columns[1:])
    others.sort(
        key={column.name for column in (roles.weights, roles.counts) if column}.__contains__
    )
    return [roles.target.name, *others][: min(_SORTED_CELLS // rows, _SORTED_COLUMNS)]


def _batch(
    table: Table, weighting: Weighting, target: Target, parts: list[Part], part: int
) -> Batch:
    roles = weighting.roles
    series = {name: typed for name, (typed, _) in read_part(table, part, roles.columns).items()}
    usable = usable_rows(series, roles)
    if not usable.all():
        series = {name: column.filter(usable) for name, column in series.items()}
    rows = np.flatnonzero(usable) + table.parts[part].start
    cells, y = Cells.of(series, parts, len(rows)), target.encode(series[roles.target.name])
    return Batch(cells, y, weighting.weights(series), rows, weighting.counts(series))


def _ranks(kept: dict[str, pl.Series], name: str | None) -> Ints | None:
    if name is None:
        return None
    series = kept[name].str.to_lowercase() if kept[name].dtype == pl.String else kept[name]
    return (series.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()


def _splitter(
    kept: dict[str, pl.Series], sort_by: list[str], target: Target, settings: Settings, rows: int
) -> Splitter:
    order: Ints = np.arange(rows, dtype=np.min_scalar_type(rows))
    if sort_by:
        content = pl.DataFrame({str(place): kept[name] for place, name in enumerate(sort_by)})
        places = content.select(pl.arg_sort_by(content.columns, maintain_order=True))
        order = places.to_series().to_numpy()
    classes = None
    if target.classes:
        classes = np.nan_to_num(target.encode(kept[target.column.name])).astype(np.int16)
    times, groups = (
        _ranks(kept, by) for by in (settings.validation.time, settings.validation.group)
    )
    return Splitter(order, settings.seed, classes, times, groups)


def _copy_notices(data: TrainingData) -> list[Notice]:
    if (copies := data.splitter.copies) is None:
        return []
    count = np.count_nonzero(copies != np.arange(len(copies)))
    message = (
        f"{count:,} of {data.rows_used:,} rows repeat others too exactly to be chance, and stay "
        "with them in every split. Each still counts in the fit, so remove any made by accident."
    )
    return [Notice(code="copied_rows", message=message)]
