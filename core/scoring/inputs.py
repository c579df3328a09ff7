"""Reads the records and frames that are sent to a model, and says what is wrong or odd in them."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import polars as pl

from core.base import Bools
from core.errors import Fault, InputError, did_you_mean
from core.tables.columns import Value
from core.tables.values import as_text, level_key, read_series, value_reader
from core.terms.levels import Levels
from core.terms.numeric import FLOORS, Numeric
from core.terms.parts import Cells, Part, as_number, factorise, gaps_in
from core.terms.plan import Input, Plan

MOST_FAULTS = 20
_FAR = 0.5  # A number is out of range this many training ranges beyond either end.


class RowWarning(TypedDict):
    code: str
    column: str
    message: str


class Field:
    """One input, with the checks that its training values allow."""

    def __init__(self, given: Input, encoders: Sequence[object]) -> None:
        self.column, self.name, self.had_gaps = given.column, given.column.name, given.had_gaps
        self._read = value_reader(given.column)
        self.number = Part(column=self.name, view="number") if given.extent else None
        low, high = given.extent or (-math.inf, math.inf)
        self.low, self.high = low - _FAR * (high - low), high + _FAR * (high - low)
        logs = [e.transform for e in encoders if isinstance(e, Numeric) and e.transform]
        self.floor = FLOORS[logs[0] if logs else None]
        self.levels = next((e for e in encoders if isinstance(e, Levels) and e.is_own), None)

    def read(self, raw: object) -> tuple[Value, str | None]:
        """The typed value and the code of its warning. Raises ValueError for a wrong one."""
        value: Any = self._read(raw)
        if value is None:
            return None, None if self.had_gaps else "missing_value"
        if self.number:
            number = as_number(value)
            if number <= self.floor:
                raise ValueError(
                    f"the model takes its logarithm, so it must be above {self.floor:g}"
                )
            return value, None if self.low <= number <= self.high else "out_of_range"
        if self.levels and self.levels.slot(as_text(value)) == self.levels.unseen_slot:
            return value, "unseen_level"
        return value, None

    def read_series(self, raw: pl.Series) -> tuple[pl.Series, Bools]:
        """The typed cells and the unreadable ones. A category's spellings are read once each."""
        if self.column.type != "category" or raw.dtype != pl.String:
            typed, unreadable = read_series(self.column, raw)
            return typed, unreadable.to_numpy()
        spellings, places = factorise(raw)
        typed, unreadable = read_series(self.column, spellings)
        levels = typed.cast(pl.Enum(typed.drop_nulls().unique()))
        return levels.gather(places), unreadable.to_numpy()[places]

    def oddities(self, series: pl.Series, cells: Cells) -> Iterator[tuple[str, Bools]]:
        """The column twin of `read`: the rows that earn each warning, or that are "invalid"."""
        gaps = gaps_in(series)
        if not self.had_gaps:
            yield "missing_value", gaps
        if self.number:
            numbers = cells.parts[self.number]
            yield "invalid", numbers <= self.floor
            yield "out_of_range", (numbers < self.low) | (numbers > self.high)
        elif self.levels:
            yield "unseen_level", (self.levels.slots_of(cells) == self.levels.unseen_slot) & ~gaps

    def warning(self, code: str, value: Value) -> RowWarning:
        if code == "missing_value":
            message = f"'{self.name}' is empty, which it never was in training."
        elif code == "unseen_level":
            message = f"'{self.name}' was never '{as_text(value)[:80]}' in training."
        else:
            message = f"'{self.name}' is {as_text(value)}, far outside its range in training."
        return {"code": code, "column": self.name, "message": message}


class Reading(NamedTuple):
    values: dict[str, Value]
    warnings: list[RowWarning]
    faults: list[Fault]


class Inputs:
    def __init__(self, plan: Plan) -> None:
        encoders: dict[str, list[object]] = {given.column.name: [] for given in plan.inputs}
        for encoder in plan.encoders:
            if len(encoder.parts) == len(encoder.parts[0].columns) == 1:
                encoders[encoder.parts[0].column].append(encoder)
        self.fields = {i.column.name: Field(i, encoders[i.column.name]) for i in plan.inputs}
        self._parts = {*plan.parts, *(f.number for f in self.fields.values() if f.number)}

    def read_record(self, row: int, record: object, strict: bool) -> Reading:
        reading = Reading({}, [], [])
        if not isinstance(record, dict):
            reading.faults.append(
                Fault(row, None, "A row must be an object of columns and values.")
            )
            return reading
        for name, field in self.fields.items():
            try:
                value, code = field.read(record[self.key_for(name, record)])
            except ValueError as error:
                reading.faults.append(Fault(row, name, _sentence(name, error)))
                if len(reading.faults) == MOST_FAULTS:
                    break
                continue
            reading.values[name] = value
            if code and strict:
                reading.faults.append(Fault(row, name, field.warning(code, value)["message"]))
            elif code:
                reading.warnings.append(field.warning(code, value))
        return reading

    def read_frame(
        self, frame: pl.DataFrame, first_row: int, strict: bool
    ) -> tuple[Cells, Counter[tuple[str, str]]]:
        """The frame's cells, and how many rows earn each (warning, column)."""
        raw, typed, wrong = frame.to_dict(), {}, np.zeros(len(frame), dtype=bool)
        for name, field in self.fields.items():
            typed[name], unreadable = field.read_series(self.series_for(name, raw))
            wrong |= unreadable
        cells = Cells.of(typed, self._parts, len(frame))
        warnings: Counter[tuple[str, str]] = Counter()
        for name, field in self.fields.items():
            for code, rows in field.oddities(typed[name], cells):
                if count := int(np.count_nonzero(rows)):
                    warnings[code, name] = count
                    wrong |= rows & (strict or code == "invalid")
        faults = [
            fault
            for row in np.flatnonzero(wrong)[:MOST_FAULTS].tolist()
            for fault in self.read_record(
                first_row + row, frame.row(row, named=True), strict
            ).faults
        ]
        if faults:
            raise refusal(faults)
        return cells, warnings

    def series_for(self, name: str, columns: dict[str, pl.Series]) -> pl.Series:
        try:
            # Unnamed, or Polars would take a name such as ^a.*$ for a pattern.
            return columns[self.key_for(name, columns)].alias("")
        except ValueError as error:
            raise InputError("invalid_rows", _sentence(name, error), name) from None

    def key_for(self, name: str, keys: Collection[str]) -> str:
        """The key that stands for a column, whatever its case and outer spaces."""
        if name in keys:
            return name
        spare = [key for key in keys if key not in self.fields]
        match [key for key in spare if level_key(key) == level_key(name)]:
            case [key]:
                return key
            case []:
                hint = did_you_mean(name, spare[:200]).replace("Did you mean", "Is it misspelt as")
                raise ValueError(f"it is absent.{hint or ' Send null if it is unknown.'}")
            case several:
                raise ValueError(f"both '{several[0]}' and '{several[1]}' could be it")


def _sentence(column: str, reason: Exception) -> str:
    text = f"Column '{column}': {reason}"
    return text if text.endswith((".", "?")) else f"{text}."


def refusal(faults: list[Fault]) -> InputError:
    more = " There are more; see 'errors'." if len(faults) > 1 else ""
    detail = f"In row {faults[0].row}: {faults[0].message}{more}"
    return InputError("invalid_rows", detail, faults=faults[:MOST_FAULTS])
