"""A seeded sample of the training rows, held in memory for what needs ranks or a small refit."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from core.base import Floats, Ints
from core.fitting.data import Batch
from core.fitting.frame import ModelFrame
from core.scoring.formula import Formula, Gaussian, predictions
from core.scoring.predictor import Linear, Predictor
from core.terms.levels import Levels
from core.terms.numeric import Numeric, transformed
from core.terms.parts import Cells, Part
from core.terms.plan import DENSE, Plan
from core.terms.tokens import Tokens

_MOST_ROWS, _FEWEST_ROWS = 5_000, 500
_MOST_CELLS = 1_000_000
_DECISIVE = 10  # In log-odds.


@dataclass(frozen=True)
class Columns:
    """A plan's inputs, by what they hold."""

    names: list[str]
    numbers: list[str]
    """Numbers, dates, times and durations."""
    numeric: dict[str, tuple[Numeric, slice]]
    """The encoder of each of those that varies, and the place of its terms."""
    labelled: dict[str, Levels | Tokens]
    """The main encoder of every other column."""

    @classmethod
    def of(cls, plan: Plan) -> Self:
        numbers = {given.column.name: None for given in plan.inputs if given.extent}
        numeric: dict[str, tuple[Numeric, slice]] = {}
        labelled: dict[str, Levels | Tokens] = {}
        for encoder, span in plan.spans():
            name = encoder.parts[0].column
            if isinstance(encoder, Numeric) and name in numbers:
                numeric[name] = encoder, span
            elif isinstance(encoder, Levels | Tokens) and name not in numbers:
                labelled.setdefault(name, encoder)
        return cls([given.column.name for given in plan.inputs], [*numbers], numeric, labelled)

    @cached_property
    def categories(self) -> dict[str, Levels]:
        return {name: e for name, e in self.labelled.items() if isinstance(e, Levels)}

    @cached_property
    def number_parts(self) -> list[Part]:
        return [Part(column=name, view="number") for name in self.numbers]


@dataclass(frozen=True)
class AuditSample:
    """Every array has the rows on its last axis. An output is the target, or one class."""

    y: Floats
    """The target as it was fitted, or the class's place."""
    weight: Floats
    predicted: Floats
    """By output: the fitted value, or the probability."""
    residuals: Floats
    effects: Floats
    """By column and output: what the column adds to the score."""
    dense: Floats
    """By dense term."""
    numbers: Floats
    """By `Columns.numbers`, as read. NaN is a gap."""
    slots: Ints
    """By `Columns.categories`."""

    @classmethod
    def draw(
        cls, frame: ModelFrame, predictor: Predictor, columns: Columns, outputs: list[int]
    ) -> Self:
        """The same rows, however the table is cut into chunks."""
        cells_a_row = 1 + max(len(columns.names) * len(outputs), frame.plan.dense_width)
        size = np.clip(_MOST_CELLS // cells_a_row, _FEWEST_ROWS, _MOST_ROWS)
        chosen = frame.among
        if frame.rows > size:
            random = np.random.default_rng(frame.data.settings.seed)
            chosen = np.zeros_like(chosen)
            chosen[random.choice(np.flatnonzero(frame.among), size, replace=False)] = True
        formula = Formula.of(predictor)
        pieces = list(
            frame.data.among(chosen).map(
                lambda batch: _piece(batch, predictor, formula, columns, outputs)
            )
        )
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(p, name) for p in pieces], axis=-1) for name in names))

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.weight / self.weight.sum())

    @cached_property
    def evidence(self) -> float:
        """How many equally weighted rows would tell as much."""
        return float(1 / (self.shares @ self.shares))


@np.errstate(all="ignore")
def _piece(
    batch: Batch, predictor: Predictor, formula: Formula, columns: Columns, outputs: list[int]
) -> AuditSample:
    cells, target, given = batch.cells, predictor.target, predictor.parameters
    scores, effects = _scores(cells, formula, columns.names, outputs)
    y = transformed(batch.y, target.transform)
    if target.classes:
        predicted = predictions(predictor, scores).T[outputs]
        residuals = (y == np.array(outputs)[:, None]) - predicted
    else:
        assert isinstance(given, Linear)
        predicted = scores.T - given.smearing
        residuals = y - predicted

    def stacked(arrays: list[np.ndarray], kind: type = float) -> np.ndarray:
        return np.array(arrays, kind).reshape(len(arrays), cells.rows)

    encoders = predictor.plan.encoders
    dense = stacked([term for e in encoders if isinstance(e, DENSE) for term in e.encode(cells)])
    numbers = stacked([cells.parts[part] for part in columns.number_parts])
    slots = stacked([levels.slots_of(cells) for levels in columns.categories.values()], np.intp)
    return AuditSample(y, batch.weight, predicted, residuals, effects, dense, numbers, slots)


def _scores(
    cells: Cells, formula: Formula, names: list[str], outputs: list[int]
) -> tuple[Floats, Floats]:
    """The score, and each column's part in it. Classes are measured against their average."""
    scores = np.tile(formula.constant, (cells.rows, 1))
    effects = np.zeros((len(names), len(outputs), cells.rows))
    places = {name: place for place, name in enumerate(names)}
    for columns, group in formula.effects.items():
        first, *rest = (effect.frame(cells) for effect in group)
        added = sum(rest, first)
        scores += added
        if added.shape[1] > 1:
            if isinstance(group[0], Gaussian):  # Far out, a class is merely ruled out.
                added = np.maximum(added - added.max(axis=1, keepdims=True), -_DECISIVE)
            added = added[:, outputs] - added.mean(axis=1, keepdims=True)
        for name in columns:
            effects[places[name]] += added.T / len(columns)
    return scores, effects
