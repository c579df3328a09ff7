"""Reads the records and frames that are sent to a model, and says what is wrong or odd in them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from core.errors import Fault, InputError, did_you_mean
from core.scoring.fields import Field, Oddity, Raw, RowWarning
from core.scoring.formula import Formula
from core.scoring.pairings import pairings_of
from core.tables.columns import Value
from core.tables.values import level_key
from core.terms.axes import Axis
from core.terms.effects import Curve, Lookup, Polynomial, simple_effects
from core.terms.parts import Cells
from core.terms.plan import Plan
from core.terms.typed import Typed

MOST_FAULTS = 20
_ABSENT: Any = object()
_MOST_HINTS = 3  # For one record. Each takes milliseconds, perhaps of the event loop.


RecordReading: TypeAlias = tuple[dict[str, Value], list[RowWarning], list[Fault]]


class Reading(NamedTuple):
    """Of many rows."""

    cells: Cells
    oddities: list[Oddity]


class Inputs:
    def __init__(self, plan: Plan, formula: Formula) -> None:
        axes, lookups = defaultdict[str, list[Axis]](list), defaultdict[str, list[Lookup]](list)
        for effect in simple_effects(formula.effects):
            name = effect.parts[0].column
            if isinstance(effect, Curve | Polynomial):
                axes[name].append(effect.axis)
            elif (
                isinstance(effect, Lookup) and effect.is_exhaustive and not effect.part.paired_with
            ):
                lookups[name].append(effect)
        exposure = plan.exposure and plan.exposure.column
        self.fields = {
            name: Field(given, axes[name], lookups[name], is_exposure=name == exposure)
            for given in plan.inputs
            for name in [given.column.name]
        }
        self._pairings = [*pairings_of(formula, self.fields)]
        self._usual = [(name, field, *field.usual) for name, field in self.fields.items()]
        self._parts = {*plan.parts, *(f.number for f in self.fields.values() if f.number)}

    def read_record(self, row: int, record: object, strict: bool) -> RecordReading:
        values: dict[str, Value] = {}
        warnings: list[RowWarning] = []
        faults: list[Fault] = []
        if not isinstance(record, dict):
            return {}, [], [Fault(row, None, "A row must be an object of columns and values.")]
        spare = None
        for name, field, low, high in self._usual:
            raw = record.get(name, _ABSENT)
            if ((kind := type(raw)) is float or kind is int) and low < raw < high:
                values[name] = raw + 0.0
                continue
            try:
                if raw is _ABSENT:
                    spare = self._spare(record) if spare is None else spare
                    raw = record[self._respelt(name, spare, hints=len(faults) < _MOST_HINTS)]
                values[name], code = field.texts[raw] if kind is str else field.read(raw)
            except ValueError as error:
                faults.append(Fault(row, name, _sentence(name, error)))
                if len(faults) == MOST_FAULTS:
                    break
                continue
            if code and strict:
                faults.append(Fault(row, name, field.warning(code, values[name])["message"]))
            elif code:
                warnings.append(field.warning(code, values[name]))
        for pairing in self._pairings:
            if len(values) == len(self.fields) and (warning := pairing.warning_of(values)):
                if strict:
                    faults.append(Fault(row, warning["column"], warning["message"]))
                else:
                    warnings.append(warning)
        return values, warnings, faults

    def read_records(self, records: Sequence[Any], strict: bool) -> Reading | None:
        """By columns. None leaves a fault, an array or a respelt key to `read_record`."""
        if {*map(type, records)} != {dict}:
            return None
        try:
            raw = _columns(records, [*self.fields])
            typed = {name: field.read_cells(raw[name]) for name, field in self.fields.items()}
        except (KeyError, ValueError, TypeError, OverflowError):
            return None
        reading = self._reading(raw, typed, len(records))
        return None if any(strict or one.code == "invalid" for one in reading.oddities) else reading

    def read_frame(self, frame: pl.DataFrame, first_row: int, strict: bool) -> Reading:
        columns, typed, wrong = frame.to_dict(), {}, np.zeros(len(frame), dtype=bool)
        raw = {name: self.series_for(name, columns) for name in self.fields}
        for name, field in self.fields.items():
            typed[name], unreadable = field.read_series(raw[name])
            wrong |= unreadable
        reading = self._reading(raw, typed, len(frame))
        for oddity in reading.oddities:
            wrong[oddity.rows] |= strict or oddity.code == "invalid"
        faults = []
        for row in np.flatnonzero(wrong)[:MOST_FAULTS].tolist():
            faults += self.read_record(first_row + row, frame.row(row, named=True), strict)[2]
        if faults:
            raise refusal(faults)
        return reading

    def _reading(self, raw: Mapping[str, Raw], typed: dict[str, Typed], rows: int) -> Reading:
        cells = Cells.of(typed, self._parts, rows)
        oddities = [
            Oddity(code, field, np.flatnonzero(marked), typed[name])
            for name, field in self.fields.items()
            for code, marked in field.oddities(raw[name], typed[name], cells)
            if marked.any()
        ]
        oddities += [oddity for pairing in self._pairings for oddity in pairing.oddities(cells)]
        return Reading(cells, oddities)

    def series_for(self, name: str, columns: dict[str, pl.Series]) -> pl.Series:
        try:
            # Unnamed, or Polars would take a name such as ^a.*$ for a pattern.
            return columns[self.key_for(name, columns)].alias("")
        except ValueError as error:
            raise InputError("invalid_rows", _sentence(name, error), name) from None

    def key_for(self, name: str, keys: Collection[str]) -> str:
        """The key that stands for a column, whatever its case and outer spaces."""
        return name if name in keys else self._respelt(name, self._spare(keys), hints=True)

    def _spare(self, keys: Collection[str]) -> dict[str, list[str]]:
        """The keys that are no input's name, by their `level_key`."""
        spare = defaultdict[str, list[str]](list)
        for key in keys:
            if key not in self.fields:
                spare[level_key(key)].append(key)
        return spare

    def _respelt(self, name: str, spare: dict[str, list[str]], hints: bool) -> str:
        match spare.get(level_key(name), []):
            case [key]:
                return key
            case []:
                hint = _hint(name, chain.from_iterable(spare.values())) if hints else ""
                is_exposure = name in self.fields and self.fields[name].is_exposure
                advice = " Send 1 for a rate." if is_exposure else " Send null if it is unknown."
                raise ValueError(f"it is absent.{hint or advice}")
            case several:
                raise ValueError(f"both '{several[0]}' and '{several[1]}' could be it")


def _columns(records: Sequence[dict[str, Any]], names: list[str]) -> dict[str, list[Any]]:
    """Each record is visited once, since many would not stay in the processor's cache."""
    if len(names) < 2:  # Then `itemgetter` gives no tuple.
        return {name: [*map(itemgetter(name), records)] for name in names}
    cells: list[Any] = []
    for row in map(itemgetter(*names), records):
        cells += row
    return {name: cells[place :: len(names)] for place, name in enumerate(names)}


def _hint(name: str, keys: Iterable[str]) -> str:
    """difflib is slow, so it sees only the keys whose letters and pairs of letters differ least."""

    def pieces(text: str) -> set[object]:
        folded = text[:200].casefold()
        return {*folded, *pairwise(folded)}

    own = pieces(name)
    nearest = nsmallest(5, islice(keys, 200), key=lambda key: len(own ^ pieces(key)))
    return did_you_mean(name, nearest).replace("Did you mean", "Is it misspelt as")


def _sentence(column: str, reason: Exception) -> str:
    text = f"Column '{column}': {reason}"
    return text if text.endswith((".", "?")) else f"{text}."


def refusal(faults: list[Fault]) -> InputError:
    more = " There are more; see 'errors'." if len(faults) > 1 else ""
    detail = f"In row {faults[0].row}: {faults[0].message}{more}"
    return InputError("invalid_rows", detail, faults=faults[:MOST_FAULTS])
