"""A predictor's scores as one expression of its inputs, preprocessing included."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from core.base import Floats
from core.exports.casefold import foldings
from core.exports.expressions import (
    NO_ANSWER,
    Call,
    Cell,
    Constant,
    Expression,
    Key,
    Match,
    Operand,
    Switch,
    not_exportable,
)
from core.scoring.formula import Effect, Formula, Gaussian
from core.scoring.predictor import Predictor
from core.tables.cells.reader import gap_values
from core.tables.cells.words import ANSWERS, GAP_WORDS
from core.tables.columns import Value
from core.tables.values import as_text, leading_quantity, level_key, value_reader
from core.terms.levels import Levels, Slopes
from core.terms.numeric import Numeric, Product
from core.terms.parts import GAP, PAIR, Part
from core.terms.plan import Plan

_READABLE = ("number", "boolean", "category", "id", "date", "time")
_HOUR = 3_600e6
_DAY = 24 * _HOUR
_EPOCH = datetime(1970, 1, 1)
_PARSERS: dict[str, Callable[[str], Value]] = {
    "number": float,
    "date": datetime.fromisoformat,
    "time": time.fromisoformat,
}
_BITS = {"1": "true", "1.0": "true", "0": "false", "0.0": "false"}  # As databases hold booleans.

_WORDS_FOR_ZERO = ("none", "zero", "nonstop", "non-stop", "non stop", "no children")
_OPENERS = ("[-(<>≤≥~$€£[]", "under", "over", "up", "less", "more")
# Texts in which `leading_quantity` may find more than a plain count below 100.
_ELABORATE_QUANTITIES = (
    *(f"{opener}*[0-9]*" for opener in _OPENERS),
    *("no[^a-z]*s", "zero[^a-z]*s", "zero[^a-z]children"),
    *("[0-9][0-9][0-9]*", "[0-9]*[^0-9]*[0-9]*", "[0-9][-/:k]*", "[0-9][0-9][-/:k]*"),
)


def cells_of(plan: Plan, language: str) -> dict[str, Cell]:
    own = [e for e in plan.encoders if isinstance(e, Levels) and e.part.paired_with is None]
    levels = {e.part.column: e.slots for e in own if e.part.view == "level"}
    columns = [given.column for given in plan.inputs]
    cells = {column.name: Cell(column, levels.get(column.name, ())) for column in columns}
    for name, cell in cells.items():
        for kind in (cell.column.type, cell.type):
            if kind not in _READABLE:
                reason = f"is of type '{kind}', which {language} cannot read as Lineal does"
                raise not_exportable(name, reason)
        if cell.type == "date" and (cell.column.numeric_dates or cell.column.stored_as == "number"):
            raise not_exportable(
                name, f"has dates written as numbers, which {language} cannot read"
            )
    return cells


def scores_of(predictor: Predictor, cells: dict[str, Cell]) -> Expression:
    formula = Formula.of(predictor)
    effects = [_effect(effect, cells) for group in formula.effects.values() for effect in group]
    return Call("Sum", [np.atleast_1d(formula.constant), *effects])


def has_one_score(predictor: Predictor) -> bool:
    """A number or the log-odds. Other models have a score for each class."""
    return predictor.parameters.kind == "linear" and len(predictor.target.classes) <= 2


def gap_words(cell: Cell) -> list[str]:
    return [word for word, value in words_of(cell).items() if value is None]


def words_of(cell: Cell) -> dict[str, Value]:
    """What the words for gaps and for booleans mean in a column that is not of text."""
    column = cell.as_written
    read, meanings = value_reader(column), {}
    for word in sorted({*GAP_WORDS, *ANSWERS, *map(level_key, column.gap_words)}):
        with suppress(ValueError):
            meanings[word] = read(word)
    return meanings


def _effect(effect: Effect, cells: dict[str, Cell]) -> Expression:
    if isinstance(effect, Gaussian):
        distance = _centred(effect.encoder, cells) - effect.mean
        cell, density = cells[effect.encoder.part.column], distance**2.0 / (-2 * effect.variance)
        return Switch(cell, dict.fromkeys(_gaps(cell), effect.peak * 0), density + effect.peak)
    match effect.encoder:
        case Numeric() as numeric:
            terms = zip(_terms(numeric, cells), effect.weights, strict=True)
            return Call("Sum", [term * weight for term, weight in terms])
        case Product(left=left, right=right):
            return Call("Mul", [_centred(left, cells) * _centred(right, cells), effect.weights[0]])
        case Slopes(number=number, levels=levels):
            return _by_level(levels, effect.weights, cells) * _centred(number, cells)
        case encoder:
            assert isinstance(encoder, Levels)  # No language reads the columns that have tokens.
            return _by_level(encoder, effect.weights, cells)


def _terms(numeric: Numeric, cells: dict[str, Cell]) -> Iterator[Expression]:
    x = _filled(numeric, cells[numeric.part.column])
    centred = x - numeric.origin
    yield centred
    yield from (centred ** float(power) for power in range(2, numeric.degree + 1))
    yield from (Call("Relu", [x - knot]) for knot in numeric.knots)


def _centred(numeric: Numeric, cells: dict[str, Cell]) -> Expression:
    return next(_terms(numeric, cells))


def _filled(numeric: Numeric, cell: Cell) -> Expression:
    if numeric.part.view == "quantity":
        return _quantity(numeric, cell)
    x = cell if cell.type == "number" else cell / (_DAY if cell.type == "date" else _HOUR)
    if numeric.transform == "log":
        x = Call("Log", [x])
    elif numeric.transform == "log1p":  # The second half restores what 1 + x rounds away.
        x = Call("Log", [x + 1.0]) - (x + 1.0 - 1.0 - x) / (x + 1.0)
    return Switch(cell, dict.fromkeys(_gaps(cell), numeric.fill), x)


def _quantity(numeric: Numeric, cell: Cell) -> Expression:
    """The count in a level's name: looked up for a known level, and read off a simple new one."""
    if not cell.is_text:
        raise not_exportable(cell.column.name, "has levels that are read as amounts")
    tens = [([f"{digit}[0-9]*"], 10.0 * digit) for digit in range(1, 10)]
    ones = [([f"[0-9]{d}*", f"{d}[^0-9]*", f"{d}"], float(d)) for d in range(10)]
    count = Match(cell, [(_ELABORATE_QUANTITIES, NO_ANSWER), *tens], 0.0)

    def quantity(label: str) -> float:
        return numeric.fill if (found := leading_quantity(label)) is None else found

    known = (*cell.levels, *_WORDS_FOR_ZERO)
    return _by_label(cell, known, quantity, count + Match(cell, ones, numeric.fill))


def _by_level(levels: Levels, weights: Floats, cells: dict[str, Cell]) -> Expression:
    part, unseen = levels.part, weights[levels.unseen_slot]
    cell = cells[part.column]

    def weight(label: str) -> Floats:
        return np.asarray(weights[levels.slot(label)])

    if part.paired_with is not None:
        pairs = {tuple(key.split(PAIR)): weights[slot] for key, slot in levels.slots.items()}
        return _by_pair(cell, cells[part.paired_with], pairs, unseen)
    if part.view == "level":
        return _by_label(cell, levels.slots, weight, unseen)
    known = cell * 0.0 + weight("present") if part.view == "gap" else _calendar(part, cell, weight)
    return Switch(cell, dict.fromkeys(_gaps(cell), weight(GAP)), known)


def _by_label(
    cell: Cell, labels: Collection[str], result: Callable[[str], Constant], unseen: Operand
) -> Expression:
    """`result` of the cell's level, if that is a gap or one of `labels`."""
    column = cell.column
    cases: dict[Key, Constant] = {}
    if cell.type == "boolean":
        words = words_of(cell)
        words |= {bit: words[word] for bit, word in _BITS.items()}
        spelled = {word: as_text(value) for word, value in words.items()}
        unseen = NO_ANSWER
    elif cell.is_text:
        gap_words = dict.fromkeys(map(level_key, (GAP, *column.gap_words)), GAP)
        spelled = {label: label for label in labels} | gap_words
    else:
        cases = {_number(cell, label): result(label) for label in labels}
        # Times zero, so that a cell which cannot be read still has no answer.
        return Switch(cell, cases | dict.fromkeys(_gaps(cell), result(GAP)), cell * 0.0 + unseen)
    for word, label in spelled.items():
        cases |= dict.fromkeys(foldings(word, column.name), result(label))
    return Switch(cell, cases, unseen)


def _by_pair(
    left: Cell, right: Cell, pairs: dict[tuple[str, ...], Constant], unseen: Constant
) -> Expression:
    """Numbers the levels of each side, and looks up the two numbers as one."""
    if any(len(pair) != 2 for pair in pairs):
        raise not_exportable(left.column.name, "is paired by levels that hold control characters")

    def numbered(cell: Cell, side: int) -> tuple[Expression, dict[str, float]]:
        labels = sorted({pair[side] for pair in pairs})
        places = {label: float(place) for place, label in enumerate(labels, start=1)}
        return _by_label(cell, labels, lambda label: places.get(label, 0.0), 0.0), places

    (first, rows), (second, columns) = numbered(left, 0), numbered(right, 1)
    width = len(columns) + 1.0
    cases: dict[Key, Constant] = {rows[a] * width + columns[b]: w for (a, b), w in pairs.items()}
    return Switch(first * width + second, cases, unseen)


def _calendar(part: Part, cell: Cell, result: Callable[[str], Constant]) -> Expression:
    """`result` of the hour, the weekday or the month."""
    days = cell // _DAY
    if part.view == "hour":
        place, data = cell // _HOUR % 24.0, [_EPOCH.replace(hour=hour) for hour in range(24)]
    elif part.view == "weekday":
        place, data = days % 7.0, [_EPOCH + timedelta(days=day) for day in range(7)]
    else:
        # With years that start in March, a leap day comes last and months follow a straight line.
        of_century = (days * 4.0 + 2_877_875.0) % 146_097.0 // 4.0
        of_year = (of_century * 4.0 + 3.0) % 1_461.0 // 4.0
        place = (of_year * 5.0 + 2.0) // 153.0
        data = [_EPOCH.replace(month=(month + 2) % 12 + 1) for month in range(12)]
    labels = (part.of_row({part.column: example}) for example in data)
    return Switch(place, {float(n): result(label) for n, label in enumerate(labels)}, NO_ANSWER)


def _gaps(cell: Cell) -> list[Key]:
    return [None, *sorted(map(_counted, gap_values(cell.as_written)))]


def _number(cell: Cell, label: str) -> Key:
    """What a cell holds when it has this level."""
    if label == GAP:
        return None
    try:
        return _counted(_PARSERS[cell.type](label.upper()))
    except (TypeError, ValueError):
        raise not_exportable(cell.column.name, f"has a level that is no {cell.type}") from None


def _counted(value: Any) -> float:
    moment = datetime.combine(_EPOCH, value) if isinstance(value, time) else value
    is_moment = isinstance(moment, datetime)
    return float((moment - _EPOCH) // timedelta(microseconds=1) if is_moment else value)
