"""A predictor made ready to serve: raw records or frames in, predictions out.

A few records are scored one by one, in plain Python. Many, or a frame, are scored by columns.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
import polars as pl

from core.base import Bools, Floats
from core.errors import Fault
from core.families.links import ARRAYS, FLOATS
from core.scoring.explanations import Explainer, Explanation, Explanations
from core.scoring.fields import RowWarning
from core.scoring.inputs import MOST_FAULTS, Inputs, Reading, refusal
from core.scoring.intervals import FromHeldOut, Textbook, intervals_for
from core.scoring.predictor import Predictor
from core.settings import Label
from core.terms.parts import Values

_MANY = 64  # Rows, from which NumPy earns back its cost for each column.
_FLOATS_AT_ONCE = 2_000_000
_FLOATS_FOR_AN_INPUT = 10_000  # Each costs some calls, which a few rows would not earn back.
_TOO_LARGE = "Its numbers are too large to give a finite prediction."


class Prediction(TypedDict):
    value: Label
    probabilities: NotRequired[dict[str, float]]
    interval: NotRequired[list[float]]
    explanation: NotRequired[Explanation]
    warnings: NotRequired[list[RowWarning]]


class Scored(NamedTuple):
    """Rows scored by columns."""

    reading: Reading
    predicted: Floats
    """The values, or a column of probabilities for each of `Target.names`."""
    intervals: Floats | None
    explanations: Explanations | None
    is_finite: Bools


class Scorer:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self.formula, target = predictor, predictor.formula(), predictor.target
        self.inputs = Inputs(predictor.plan, self.formula)
        self._explainer = Explainer(predictor, self.formula)
        self._classes, self._names, self._threshold = (
            target.classes,
            target.names,
            predictor.threshold,
        )
        self._inverse = target.link.inverse
        self.has_many_outputs = type(self.formula.constant) is not float
        self.header: dict[str, Label] = {}
        if len(target.classes) == 2:
            self.header = {"positive": target.classes[1], "threshold": predictor.threshold}

    @property
    def size(self) -> int:
        """Roughly how many bytes it holds once in use."""
        plan, uncertainty = self.predictor.plan, self.predictor.uncertainty
        root = uncertainty.root.nbytes if uncertainty else 0
        return (400 + 24 * len(self._classes)) * plan.width + 40_000 * len(plan.inputs) + 3 * root

    def rows_at_once(self, explain: bool, interval: float | None) -> int:
        """As many as can be scored by columns in a few tens of megabytes, or more if wide."""
        inputs = len(self.inputs.fields)
        floats = 2 * max(len(self._classes), 1) + explain * inputs * (1 + self.has_many_outputs)
        floats += self._intervals.floats_a_row(interval) if interval else 0
        return 1 + (_FLOATS_AT_ONCE + _FLOATS_FOR_AN_INPUT * inputs) // floats

    def predict(
        self,
        rows: Sequence[object],
        *,
        strict: bool = False,
        explain: bool = False,
        interval: float | None = None,
    ) -> list[Prediction]:
        if len(rows) >= _MANY and (found := self._by_columns(rows, strict, explain, interval)):
            return found
        answers: list[Prediction] = []
        faults: list[Fault] = []
        of_row = self._of_row_in_numpy if interval or self.has_many_outputs else self._of_row
        for row, record in enumerate(rows):
            values, warnings, wrong = self.inputs.read_record(row, record, strict)
            if not wrong:
                try:
                    answers.append(of_row(values, warnings, explain, interval))
                except OverflowError:
                    wrong = [Fault(row, warnings[0]["column"] if warnings else None, _TOO_LARGE)]
            if wrong and len(faults := faults + wrong) >= MOST_FAULTS:
                break
        if faults:
            raise refusal(faults)
        return answers

    def score_frame(
        self,
        frame: pl.DataFrame,
        *,
        first_row: int = 0,
        strict: bool = False,
        explain: bool = False,
        interval: float | None = None,
    ) -> Scored:
        scored = self._score(self.inputs.read_frame(frame, first_row, strict), explain, interval)
        if rows := np.flatnonzero(~scored.is_finite)[:MOST_FAULTS].tolist():
            raise refusal([Fault(first_row + row, None, _TOO_LARGE) for row in rows])
        return scored

    def records(self, scored: Scored, start: int, stop: int) -> list[Prediction]:
        predicted = scored.predicted[start:stop]
        # Pairs are quicker to make from two lists than as a list each.
        is_binary = len(self._classes) == 2
        answers = self._answers(
            zip(*predicted.T.tolist(), strict=True) if is_binary else predicted.tolist()
        )
        if scored.intervals is not None:
            for answer, ends in zip(answers, scored.intervals[start:stop].tolist(), strict=True):
                answer["interval"] = ends
        if scored.explanations:
            explained = self._explainer.records(scored.explanations, slice(start, stop))
            for answer, explanation in zip(answers, explained, strict=True):
                answer["explanation"] = explanation
        for oddity in scored.reading.oddities:
            for row, warning in oddity.warnings(start, stop):
                answers[row - start].setdefault("warnings", []).append(warning)
        return answers

    @np.errstate(all="ignore")
    def _by_columns(
        self, rows: Sequence[object], strict: bool, explain: bool, interval: float | None
    ) -> list[Prediction] | None:
        """None leaves the rows to be scored one by one, which words any fault."""
        answers, step = [], self.rows_at_once(explain, interval)
        for start in range(0, len(rows), step):
            reading = self.inputs.read_records(rows[start : start + step], strict)
            if not (
                reading and (scored := self._score(reading, explain, interval)).is_finite.all()
            ):
                return None
            answers += self.records(scored, 0, step)
        return answers

    @np.errstate(all="ignore")
    def _score(self, reading: Reading, explain: bool, interval: float | None) -> Scored:
        cells, ends, explained = reading.cells, None, None
        scores = self.formula.column(cells)
        figures = [scores, predicted := self.predictor.target.predict(scores)]
        if interval:
            ends = self._intervals.around(scores, interval, cells)
            figures.append(ends)
        if explain:
            added = (effect.column(cells) for effect in self.formula.effects)
            explained = self._explainer.column(scores, added)
            figures.append(explained.figures)
        is_finite = np.ones(cells.rows, bool)
        for finite in map(np.isfinite, figures):
            if not finite.all():
                is_finite &= finite.reshape(cells.rows, -1).all(axis=1)
        return Scored(reading, predicted, ends, explained, is_finite)

    def _of_row(
        self, values: Values, warnings: list[RowWarning], explain: bool, interval: float | None
    ) -> Prediction:
        """Raises OverflowError if a figure is not finite."""
        inverse = self._inverse
        if explain:
            score, added = self.formula.row_in_parts(values)
        else:
            score = self.formula.row(values)
        if type(score) is not float:
            predicted = inverse(_finite(score), ARRAYS).tolist()
        elif not math.isfinite(score):
            raise OverflowError
        elif self._classes:
            predicted = [inverse(-score, FLOATS), inverse(score, FLOATS)]
        else:
            predicted = inverse(score, FLOATS)
        [answer] = self._answers([predicted])
        if interval:
            ends = self._intervals.around(np.array([[score]]), interval, values)
            [answer["interval"]] = _finite(ends).tolist()
        if explain:
            answer["explanation"] = self._explainer.row(score, added)
        if warnings:
            answer["warnings"] = warnings
        return answer

    # Floats overflow in silence, so they are spared the microsecond that this takes.
    _of_row_in_numpy = np.errstate(all="ignore")(_of_row)

    def _answers(self, predicted: Iterable[Any]) -> list[Prediction]:
        """From each row's number, or its list of probabilities."""
        classes, names, threshold = self._classes, self._names, self._threshold
        if not classes:
            return [{"value": value} for value in predicted]
        if len(classes) == 2:
            negative, positive = names
            return [
                {"value": classes[yes >= threshold], "probabilities": {negative: no, positive: yes}}
                for no, yes in predicted
            ]
        return [
            {
                "value": classes[row.index(max(row))],
                "probabilities": dict(zip(names, row, strict=True)),
            }
            for row in predicted
        ]

    @cached_property
    def _intervals(self) -> Textbook | FromHeldOut:
        return intervals_for(self.predictor)


def _finite(figures: Floats) -> Floats:
    if not np.isfinite(figures).all():
        raise OverflowError
    return figures
