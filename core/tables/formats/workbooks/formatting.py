"""What a sheet shows beyond its values. Rows and columns count from 0."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TypeAlias

import numpy as np
import polars as pl
from xlrd import colname

from core.base import Notice
from core.tables.formats.raw import check_size
from core.tables.options import ReadLimits

Grid: TypeAlias = dict[int, pl.Series]
"""A sheet's cells as text, by column."""

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_NAMED = 10


@dataclass
class Formatting:
    percentages: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The rows that are shown so, by column."""
    times: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By column and row, where the library gives none."""
    merged: list[tuple[range, range]] = field(default_factory=list)
    """The rows and the columns of each merged cell."""
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)

    def as_shown(self, column: int, text: pl.Series) -> pl.Series:
        """A sheet holds 12% as 0.12. It is read as it is shown, as a CSV of it is saved."""
        shown = {row: time for row, time in self.times[column].items() if row < len(text)}
        rows = [row for row in self.percentages[column] if 0 <= row < len(text)]
        cells = text.gather(pl.Series(rows, dtype=pl.UInt32))
        numbers = cells.cast(pl.Float64, strict=False).is_finite()
        for row, cell, is_number in zip(rows, cells, numbers, strict=True):
            if is_number:  # With a fourth decimal, no rule takes 1.234% for thousands.
                shown[row] = re.sub(r"\.\d{3}$", r"\g<0>0", f"{Decimal(cell).scaleb(2):f}") + "%"
        return text.clone().scatter(list(shown), list(shown.values())) if shown else text

    def unmerged(self, grid: Grid, first_row: int, limits: ReadLimits) -> Grid:
        """From `first_row` on, a merged cell's value stands in every place that it covers."""
        inside = [(rows, columns) for rows, columns in self.merged if rows and rows[0] >= first_row]
        if not inside:
            return grid
        filled = np.sum([(cells != "").to_numpy() for cells in grid.values()], axis=0)
        for rows, _ in inside:
            filled[rows.start + 1 : rows.stop] += 1
        covered: dict[int, dict[int, str]] = defaultdict(dict)
        width, size = max(grid) + 1, 0
        for rows, columns in inside:
            if columns.start not in grid or rows.start >= len(cells := grid[columns.start]):
                continue
            if len(columns) > 1 and filled[rows.start] == 1:  # A heading or a note.
                continue
            rows, value = range(rows.start, min(rows.stop, len(cells))), cells[rows.start]
            for column in range(columns.start, min(columns.stop, width)):
                check_size(size := size + len(rows) * (1 + len(value)), limits)
                covered[column] |= dict.fromkeys(rows, value)
        return grid | {
            column: grid[column].clone().scatter(list(places), list(places.values()))
            for column, places in covered.items()
        }

    def hidden(self, rows: range, columns: range) -> Iterator[Notice]:
        """A warning, if some of these are hidden."""
        parts = {
            "rows": [_span(str(s[0] + 1), str(s[-1] + 1)) for s in _runs(self.hidden_rows, rows)],
            "columns": [
                _span(colname(s[0]), colname(s[-1])) for s in _runs(self.hidden_columns, columns)
            ],
        }
        if named := "; ".join(f"{kind} {_listed(spans)}" for kind, spans in parts.items() if spans):
            message = f"Hidden cells were read like the others: {named}. Delete them if unwanted."
            yield Notice(code="hidden_cells", message=message)


def is_percent(number_format: str) -> bool:
    return "%" in _LITERAL.sub("", number_format)


def _runs(spans: Sequence[range], within: range) -> list[range]:
    """The spans, cut to size and joined where they touch."""
    runs: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        start, stop = max(span.start, within.start), min(span.stop, within.stop)
        if start < stop:
            runs.append(range(runs.pop().start if runs and runs[-1].stop >= start else start, stop))
    return runs


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def _listed(spans: list[str]) -> str:
    return ", ".join(spans[:_NAMED]) + (" and more" if spans[_NAMED:] else "")
