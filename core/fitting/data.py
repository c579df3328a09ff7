"""A table as training sees it: the usable rows, parsed once into parts, a target and weights."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from core.base import Bools, Floats, Ints, Notice
from core.errors import Fault, InputError
from core.execution.passes import Chunks, Machines
from core.execution.prefetch import in_background
from core.families.links import TRANSFORMS
from core.fitting.request import Roles, check_request
from core.fitting.splits import Splitter
from core.settings import ColumnSettings, Settings
from core.tables.classes import as_classes
from core.tables.columns import Column
from core.tables.table import Table
from core.tables.values import read_series
from core.terms.learning import wanted_parts
from core.terms.parts import Cells, Part
from core.terms.target import Target
from core.terms.typed import numbers_in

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

    @property
    def nbytes(self) -> int:
        return self.cells.nbytes + 24 * len(self.rows)

    def among(self, chosen: Bools) -> "Batch":
        keep = chosen[self.rows]
        if keep.all():
            return self
        return Batch(self.cells.where(keep), self.y[keep], self.weight[keep], self.rows[keep])


@dataclass(frozen=True)
class TrainingData:
    settings: Settings
    features: list[Column]
    exposure: Column | None
    target: Target
    parts: dict[Part, ColumnSettings]
    batches: Chunks[Batch]
    usable: Bools
    """For each row of the table: it has a target and a weight above 0."""
    splitter: Splitter
    notices: list[Notice]

    @classmethod
    def of(cls, table: Table, settings: Settings, machines: Machines) -> Self:
        roles = check_request(settings, table.columns, table.rows)
        if settings.classifies and settings.of(settings.target).missing != []:
            roles = replace(roles, target=as_classes(roles.target, table))
        parts_of_table = Chunks[int](range(len(table.parts)), machines=machines)
        sort_by = _sort_columns(roles, table.rows)
        surveys = list(parts_of_table.map(partial(_survey, table, roles, settings, sort_by)))
        usable = np.concatenate([survey.usable for survey in surveys])
        if not usable.any():
            name = roles.target.name
            raise InputError("no_rows", f"No row has both a value for '{name}' and a weight.", name)
        kept = {name: pl.concat([s.kept[name] for s in surveys]) for name in surveys[0].kept}
        if settings.classifies:
            target = Target.of_classes(roles.target, kept[settings.target].filter(usable), settings)
        else:
            target = Target.of(roles.target, (), settings)
        parts = wanted_parts(roles.features, settings)
        sorting = in_background(partial(_splitter, kept, sort_by, target, settings, table.rows))
        batches = parts_of_table.map(partial(_batch, table, roles, target, list(parts))).keep()
        splitter = sorting.result()
        notices = roles.notices + _notices(surveys, roles, table.rows)
        if splitter.classes is not None:
            notices += target.rare_classes(np.bincount(splitter.classes[usable]))
        return cls(
            settings,
            roles.features,
            roles.exposure,
            target,
            parts,
            batches,
            usable,
            splitter,
            notices,
        )

    def among(self, chosen: Bools) -> Chunks[Batch]:
        return self.batches.map(lambda batch: batch.among(chosen))


class _Survey(NamedTuple):
    usable: Bools
    without_target: int
    unreadable: Counter[str]
    kept: dict[str, pl.Series]
    """The columns that the classes and the folds are drawn from."""


def _read(table: Table, part: int, columns: list[Column]) -> dict[str, tuple[pl.Series, pl.Series]]:
    frame = table.read(part, [column.name for column in columns]).to_dict()
    # Unnamed, or Polars would take a name such as ^a.*$ for a pattern.
    return {column.name: read_series(column, frame[column.name].alias("")) for column in columns}


def _usable(series: dict[str, pl.Series], roles: Roles) -> Bools:
    usable = series[roles.target.name].is_not_null().to_numpy()
    return usable & (series[roles.weights.name].to_numpy() != 0) if roles.weights else usable


def _sort_columns(roles: Roles, rows: int) -> list[str]:
    others = sorted(column.name for column in roles.columns[1:])
    return [roles.target.name, *others][: min(_SORTED_CELLS // rows, _SORTED_COLUMNS)]


def _survey(
    table: Table, roles: Roles, settings: Settings, sort_by: list[str], part: int
) -> _Survey:
    kept = {*sort_by, settings.target} if settings.classifies else {*sort_by}
    kept |= {roles.split_by.name} if roles.split_by else set()
    needed = {*kept, *settings.columns, settings.target, settings.weights, settings.exposure}
    read = _read(table, part, [column for column in roles.columns if column.name in needed])
    series = {name: typed for name, (typed, _) in read.items()}
    usable, first_row = _usable(series, roles), table.parts[part].start

    def refuse(name: str, wrong: Bools, rule: str) -> None:
        if rows := (np.flatnonzero(wrong & usable)[:10] + first_row).tolist():
            value = series[name][rows[0] - first_row]
            detail = f"'{name}' is {'empty' if value is None else value} in row {rows[0]}. {rule}"
            raise InputError("invalid_value", detail, name, [Fault(r, name, rule) for r in rows])

    if roles.weights:
        weight = series[roles.weights.name].to_numpy()
        refuse(roles.weights.name, ~(weight >= 0), "A weight must be a number of at least 0.")
    if roles.exposure:
        exposure = numbers_in(series[roles.exposure.name])
        refuse(roles.exposure.name, ~(exposure > 0), "An exposure must be a number above 0.")
    if not settings.classifies:
        family = Target.of(roles.target, (), settings).family
        outside = family.outside(numbers_in(series[settings.target]))
        refuse(settings.target, outside, f"Type '{settings.type}' predicts {family.domain}.")
    for name in series:
        if transform := settings.of(name).transform:
            floor, advice = TRANSFORMS[transform].floor, ' "log1p" takes 0.' * (transform == "log")
            rule = f'"{transform}" needs numbers above {floor:g}.{advice}'
            refuse(name, numbers_in(series[name]) <= floor, rule)
    unreadable = Counter({name: int(wrong.sum()) for name, (_, wrong) in read.items()})
    without_target = series[roles.target.name].null_count()
    return _Survey(usable, without_target, unreadable, {name: series[name] for name in kept})


def _batch(table: Table, roles: Roles, target: Target, parts: list[Part], part: int) -> Batch:
    series = {name: typed for name, (typed, _) in _read(table, part, roles.columns).items()}
    usable = _usable(series, roles)
    if not usable.all():
        series = {name: column.filter(usable) for name, column in series.items()}
    rows = np.flatnonzero(usable) + table.parts[part].start
    weight = series[roles.weights.name].to_numpy() if roles.weights else np.ones(len(rows))
    y = target.encode(series[roles.target.name])
    return Batch(Cells.of(series, parts, len(rows)), y, weight, rows)


def _splitter(
    kept: dict[str, pl.Series], sort_by: list[str], target: Target, settings: Settings, rows: int
) -> Splitter:
    def ranks(name: str | None) -> Ints | None:
        if name is None:
            return None
        series = kept[name].str.to_lowercase() if kept[name].dtype == pl.String else kept[name]
        return (series.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()

    order: Ints = np.arange(rows, dtype=np.min_scalar_type(rows))
    if sort_by:
        content = pl.DataFrame({str(place): kept[name] for place, name in enumerate(sort_by)})
        order = content.select(pl.arg_sort_by(content.columns, maintain_order=True)).to_numpy()[
            :, 0
        ]
    classes = None
    if target.classes:
        classes = np.nan_to_num(target.encode(kept[target.column.name])).astype(np.int16)
    validation = settings.validation
    return Splitter(order, settings.seed, classes, ranks(validation.time), ranks(validation.group))


def _notices(surveys: list[_Survey], roles: Roles, rows: int) -> list[Notice]:
    notices, name = [], roles.target.name
    if without := sum(survey.without_target for survey in surveys):
        message = f"{without:,} of {rows:,} rows have no '{name}', and were left out."
        notices.append(Notice(code="missing_target", column=name, message=message))
    unreadable = sum((survey.unreadable for survey in surveys), Counter[str]())
    for column in roles.columns:
        if cells := unreadable[column.name]:
            message = f"{cells:,} cells of '{column.name}' cannot be read as a {column.type}"
            if cells + column.missing >= rows:
                raise InputError("invalid_setting", f"All {message}. Leave 'as' out.", column.name)
            message += ", and count as missing."
            notices.append(Notice(code="unreadable_cells", column=column.name, message=message))
    return notices
