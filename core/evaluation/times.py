"""The columns of a table that say when a row happened, and what recurs with their calendar."""

import re
from collections.abc import Mapping

import numpy as np

from core.base import Floats, Ints
from core.fitting.data import TrainingData
from core.fitting.excerpts import rows_of
from core.tables.columns import Column
from core.tables.table import Table
from core.tables.values import read_series, retyped
from core.terms.typed import numbers_in

_COUNTS_TIME = re.compile(
    r"(year|quarter|month|week|day|date|period|time|step|t)(\W|_)?(no|number|index)?", re.IGNORECASE
)
_FEWEST = {"date": 12, "number": 40}  # Different values. A day of the month has fewer.
_DATED = 0.9
_YEAR = 365.25


def time_columns(data: TrainingData) -> list[Column]:
    """Dates, and numbers under a name such as `year`."""
    asked = ((column, data.settings.of(column.name)) for column in data.table.columns)
    columns = (retyped(column, s.as_type, s.missing, s.date_order) for column, s in asked)
    return [
        column
        for column in columns
        if column.name != data.settings.target
        and (
            column.type == "date"
            or (column.type == "number" and _COUNTS_TIME.fullmatch(column.name))
        )
    ]


def times_in(data: TrainingData, table: Table, rows: Ints) -> dict[Column, Floats]:
    """Those that nearly all of these rows have, and that vary enough. Dates are in days."""
    found = {}
    for column in time_columns(data):
        cells = rows_of(table, rows, [column.name]).to_series().alias("")
        time = numbers_in(read_series(column, cells)[0])
        known = time[~np.isnan(time)]
        if len(known) >= _DATED * len(time) and len(np.unique(known)) >= _FEWEST[column.type]:
            found[column] = time
    return found


def seasons_of(times: Mapping[Column, Floats]) -> list[Floats]:
    """Waves of a year and of a day, with the steps by which a model's months and hours follow them.

    A cycle counts once the rows hold more than one of it, and several rows for each step.
    """
    variables: list[Floats] = []
    for days in (np.nan_to_num(time) for column, time in times.items() if column.type == "date"):
        months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
        for period, steps in ((_YEAR, months), (1.0, np.round(days * 1440) // 60 % 24)):
            levels = np.unique(steps)
            if np.ptp(days) > 1.25 * period and 1 < len(levels) <= len(days) / 10:
                angles = np.outer([1, 2], 2 * np.pi * days / period)
                variables += [*np.sin(angles), *np.cos(angles), *(steps == levels[:, None]) * 1.0]
    return variables
