"""A predictor made ready to serve: raw records or frames in, predictions out."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from core.base import Floats
from core.errors import Fault, InputError
from core.scoring.formula import Formula, Score, chosen_classes, predictions
from core.scoring.inputs import MOST_FAULTS, Inputs, refusal
from core.scoring.predictor import Bayes, Linear, Predictor, Uncertainty
from core.scoring.shortcut import Shortcut, UnusualError
from core.terms.numeric import INVERSES
from core.terms.parts import Values

Prediction: TypeAlias = dict[str, Any]

_TOO_LARGE = "Its numbers are too large to give a finite prediction."


class Scored(NamedTuple):
    values: pl.Series
    probabilities: Floats | None
    """A column for each of `Target.names`."""
    warnings: Counter[tuple[str, str]]
    """Rows, by (code, column)."""


class Scorer:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor, target = predictor, predictor.target
        self.inputs, self.formula = Inputs(predictor.plan), Formula.of(predictor)
        self._shortcut = Shortcut(self.formula, self.inputs)
        self._classes, self._names, self._threshold = (
            target.classes,
            target.names,
            predictor.threshold,
        )
        self._untransform = INVERSES[target.transform]
        self._answer: Callable[[Score], Prediction]
        self._answer = self._one_of_many if target.classes else self._number
        if target.classes and isinstance(self.formula.constant, float):
            self._answer = self._one_of_two
        self.header: dict[str, Any] = {}
        if len(target.classes) == 2:
            self.header = {"positive": target.classes[1], "threshold": predictor.threshold}

    @property
    def size(self) -> int:
        """Roughly how many bytes it holds once in use."""
        plan, given = self.predictor.plan, self.predictor.parameters
        root = (
            given.uncertainty.root.nbytes if isinstance(given, Linear) and given.uncertainty else 0
        )
        return (400 + 24 * len(self._classes)) * plan.width + 20_000 * len(plan.inputs) + 2 * root

    def predict(
        self,
        rows: Sequence[object],
        *,
        strict: bool = False,
        explain: bool = False,
        interval: float | None = None,
    ) -> list[Prediction]:
        if not (explain or interval):
            try:
                answer = self._answer
                return [answer(score) for score in self._shortcut.scores(rows)]
            except (UnusualError, OverflowError):
                pass
        with np.errstate(all="ignore"):
            return self._predict_with_care(rows, strict, explain, interval)

    def score_frame(
        self, frame: pl.DataFrame, *, first_row: int = 0, strict: bool = False
    ) -> Scored:
        predicted, warnings = self.predict_frame(frame, first_row, strict)
        if not self._classes:
            return Scored(pl.Series("value", predicted), None, warnings)
        labels = pl.Series("value", self._classes, strict=False)
        return Scored(
            labels.gather(chosen_classes(predicted, self._threshold)), predicted, warnings
        )

    def predict_frame(
        self, frame: pl.DataFrame, first_row: int = 0, strict: bool = False
    ) -> tuple[Floats, Counter[tuple[str, str]]]:
        cells, warnings = self.inputs.read_frame(frame, first_row, strict)
        with np.errstate(all="ignore"):
            scores = self.formula.frame(cells)
            predicted = predictions(self.predictor, scores)
        if not (np.isfinite(scores).all() and np.isfinite(predicted).all()):
            rows = np.flatnonzero(~np.isfinite(np.column_stack([scores, predicted])).all(axis=1))
            raise refusal([Fault(first_row + int(r), None, _TOO_LARGE) for r in rows[:MOST_FAULTS]])
        return predicted, warnings

    def _predict_with_care(
        self, rows: Sequence[object], strict: bool, explain: bool, interval: float | None
    ) -> list[Prediction]:
        reach = self._reach(interval) if interval else None
        answers: list[Prediction] = []
        faults: list[Fault] = []
        for row, record in enumerate(rows):
            if not (explain or interval):
                with suppress(UnusualError, OverflowError):
                    answers.append(self._answer(self._shortcut.score(record)))
                    continue
            values, warnings, wrong = self.inputs.read_record(row, record, strict)
            if len(faults := faults + wrong) >= MOST_FAULTS:
                break
            if wrong:
                continue
            try:
                score = self.formula.row(values)
                answer = self._answer(score)
                if reach is not None:
                    answer["interval"] = self._interval(values, score, reach)
                if explain:
                    answer["explanation"] = self._explanation(values, score)
                answers.append(answer | {"warnings": warnings} if warnings else answer)
            except OverflowError:
                faults.append(Fault(row, warnings[0]["column"] if warnings else None, _TOO_LARGE))
        if faults:
            raise refusal(faults)
        return answers

    def _number(self, score: float) -> Prediction:
        return {"value": self._untransform(_finite(score))}

    def _one_of_two(self, log_odds: float) -> Prediction:
        if -700.0 < log_odds < 700.0:  # Floats throughout: mixing in integers is slower.
            odds = math.exp(log_odds)
            no, yes = 1.0 / (1.0 + odds), odds / (1.0 + odds)
        else:
            no, yes = (0.0, 1.0) if _finite(log_odds) > 0 else (1.0, 0.0)
        names = self._names
        return {
            "value": self._classes[yes >= self._threshold],
            "probabilities": {names[0]: no, names[1]: yes},
        }

    def _one_of_many(self, scores: Floats) -> Prediction:
        logs = list(scores)
        top = max(logs)
        odds = [math.exp(_finite(log - top)) for log in logs]
        whole = sum(odds)
        shares = [one / whole for one in odds]
        chosen = shares[1] >= self._threshold if len(logs) == 2 else logs.index(top)
        return {
            "value": self._classes[chosen],
            "probabilities": dict(zip(self._names, shares, strict=True)),
        }

    def _explanation(self, values: Values, score: Score) -> dict[str, Any]:
        target = self.predictor.target
        about: dict[str, Any] = {"scale": "log" if target.transform else "value"}
        contrast = np.ones(1)
        if self._classes:
            own, other = (
                (1, 0) if len(self._classes) == 2 else np.argsort(-score, kind="stable")[:2]
            )
            about = {
                "scale": "log_odds",
                "class": self._classes[own],
                "against": self._classes[other],
            }
            if np.ndim(score):
                contrast = np.zeros(len(score))
                contrast[[own, other]] = 1, -1

        def on_scale(part: Score) -> float:
            return _finite(float((contrast * part).sum()))

        added = self.formula.contributions(values)
        about["baseline"] = on_scale(self.formula.baseline)
        about["contributions"] = {name: on_scale(added.get(name, 0.0)) for name in values}
        given = self.predictor.parameters
        return about | self._bayes_rule(given, score) if isinstance(given, Bayes) else about

    def _bayes_rule(self, given: Bayes, joint: Floats) -> dict[str, Any]:
        def by_class(figures: Floats) -> dict[str, float]:
            return dict(zip(self._names, figures.tolist(), strict=True))

        evidence = float(np.logaddexp.reduce(joint))
        return {
            "prior": by_class(np.exp(given.log_priors)),
            "log_likelihood": by_class(joint - given.log_priors),
            "log_evidence": evidence,
            "posterior": by_class(np.exp(joint - evidence)),
        }

    @cached_property
    def _uncertain(self) -> tuple[Linear, Uncertainty, Formula]:
        """The formula's score is a vector whose squared length is a row's leverage."""
        given = self.predictor.parameters
        if not (isinstance(given, Linear) and given.uncertainty):
            raise InputError(
                "invalid_setting",
                "'interval' needs an unpenalised regression ('linear') that converged on more "
                "rows than it has terms. Leave it out, or train such a model.",
            )
        leverage = Formula.linear(self.predictor.plan, given.uncertainty.root, given.means)
        return given, given.uncertainty, leverage

    def _reach(self, level: float) -> float:
        from scipy.special import stdtrit  # Loaded late, to keep the serving process small.

        uncertainty = self._uncertain[1]
        return float(-stdtrit(uncertainty.degrees_of_freedom, (1 - level) / 2) * uncertainty.sigma)

    def _interval(self, values: Values, score: float, reach: float) -> list[float]:
        given, _, leverage = self._uncertain
        half = reach * math.sqrt(1 + np.square(leverage.row(values)).sum())
        return [self._untransform(_finite(score - given.smearing + end)) for end in (-half, half)]


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise OverflowError
    return number
