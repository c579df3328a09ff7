"""The recipe for a profile."""

from collections.abc import Sequence

import polars as pl

from core.base import Notice
from core.errors import InputError, did_you_mean
from core.profile.alerts import column_alerts, duplicate_alerts, target_alerts
from core.profile.pairs import strongest_pairs
from core.profile.relations import relate
from core.profile.scan import scan
from core.profile.shapes import Profile, Sample
from core.profile.summaries import summarise
from core.profile.variables import Categories, Quantities, Variable, variable
from core.tables.classes import as_classes
from core.tables.columns import Column
from core.tables.table import Table
from core.tables.values import level_key, read_series


def profile(table: Table, target: str | None) -> Profile:
    target_at = None if target is None else _position(target, table.columns)
    seen = scan(table)
    variables = [variable(series) for series in seen.sample]
    summaries = [
        summarise(column, table.rows, variables[at], seen.spreads[at], seen.distinct[at])
        for at, column in enumerate(table.columns)
    ]
    comparable = [at for at, c in enumerate(table.columns) if c.type not in ("id", "text")]
    features = [at for at in comparable if at != target_at]
    pairs = strongest_pairs({summaries[at].name: variables[at] for at in comparable})

    alerts: list[Notice] = []
    relations = None
    if target_at is not None:
        name = summaries[target_at].name
        outcome = _outcome(as_classes(table.columns[target_at], table), seen.sample[target_at])
        relations = relate(name, outcome, ((table.columns[at], variables[at]) for at in features))
        alerts += target_alerts(name, outcome, {summaries[i].name: variables[i] for i in features})
    for summary, sample in zip(summaries, variables, strict=True):
        alerts += column_alerts(summary, sample)
    by_name = {summaries[at].name: summaries[at] for at in features}
    alerts += duplicate_alerts(seen.duplicate_rows, pairs, by_name)

    sample_rows = len(seen.sample[0])
    from_sample = Sample(rows=sample_rows, fields=["correlations", "target", "alerts"])
    return Profile(
        rows=table.rows,
        duplicate_rows=seen.duplicate_rows,
        columns=summaries,
        correlations=pairs,
        target=relations,
        alerts=alerts,
        sample=from_sample if sample_rows < table.rows else None,
    )


def _position(name: str, columns: Sequence[Column]) -> int:
    for at, column in enumerate(columns):
        if level_key(column.name) == level_key(name):
            return at
    hint = did_you_mean(name, (column.name for column in columns))
    raise InputError("invalid_setting", f"`target` '{name}' is not a column.{hint}", name)


def _outcome(column: Column, stored: pl.Series) -> Variable:
    """As training reads it. A number with just two values is taken as classes."""
    name, series = column.name, read_series(column, stored.alias(""))[0]
    target = variable(series)
    if not target.known.any():
        raise InputError("invalid_setting", f"`target` '{name}' is empty. Choose another.", name)
    is_binary = isinstance(target, Quantities) and len(target.tally[0]) == 2
    return Categories.of(series) if is_binary else target
