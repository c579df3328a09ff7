"""Why a row got its prediction: a baseline, and what each input adds to it."""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any, NamedTuple, TypedDict

import numpy as np

from core.base import Floats, Ints
from core.families.links import NO_BOUNDS
from core.scoring.formula import Formula
from core.scoring.predictor import Bayes, Predictor
from core.settings import Label
from core.terms.effects import Score


class Explanation(TypedDict, total=False):
    """A classifier's also has "class", whose log-odds these are."""

    scale: str
    against: Label
    baseline: float
    contributions: dict[str, float]
    prior: dict[str, float]
    log_likelihood: dict[str, float]
    log_evidence: float
    posterior: dict[str, float]


class Explanations(NamedTuple):
    """Each array has a row for each row."""

    scores: Floats
    rivals: Ints
    """The places of two classes: the log-odds are the first's, against the second."""
    figures: Floats
    """The baseline, and then each input's contribution."""


class Explainer:
    def __init__(self, predictor: Predictor, formula: Formula) -> None:
        target, given = predictor.target, predictor.parameters
        self._target, self._formula, self._bounds = target, formula, target.bounds
        self._scale, self._classes, self._names = target.link.scale, target.classes, target.names
        self._bayes = given if isinstance(given, Bayes) else None
        self._inputs = [given.column.name for given in predictor.plan.inputs]
        # The figures before any effect is added: the baseline, and each input's average taken off.
        self._starts = np.zeros((1 + len(self._inputs), np.size(formula.constant)))
        self._starts[0] = formula.baseline
        formula.credit((-mean for mean in formula.effects.values()), self._named(self._starts))
        self._baseline, *others = self._starts[:, 0].tolist()
        self._first_starts = dict(zip(self._inputs, others, strict=True))

    def row(self, score: Score, added: list[Score]) -> Explanation:
        """`added` is what each effect adds. Raises OverflowError if a figure is not finite."""
        if type(score) is float:
            own, other, baseline, credited = 1, 0, self._baseline, self._first_starts.copy()
        else:
            [[own, other]] = _rivals(score[None]).tolist()
            starts = (self._starts[:, own] - self._starts[:, other]).tolist()
            baseline, credited = starts[0], self._named(starts)
            added = [float(each[own] - each[other]) for each in added]
        self._formula.credit(added, credited)
        low, high = self._bounds
        if self._bounds != NO_BOUNDS and not (low < baseline < high and low < score < high):
            with np.errstate(all="ignore"):
                [held] = self._within_bounds(np.array([[baseline, *credited.values()]])).tolist()
            baseline, credited = held[0], self._named(held)
        if not all(map(math.isfinite, credited.values())):
            raise OverflowError
        record: Explanation = self._record(own, other, baseline, credited)
        if self._bayes:
            record.update(*self._bayes_rule(self._bayes, score[None]))
        return record

    def column(self, scores: Floats, added: Iterable[Floats]) -> Explanations:
        (rows, outputs), rivals = scores.shape, _rivals(scores)
        if outputs == 1:
            figures, added = self._starts.repeat(rows, axis=1), (each[:, 0] for each in added)
        else:
            figures = self._starts.take(rivals[:, 0], 1) - self._starts.take(rivals[:, 1], 1)
            own, other = np.ascontiguousarray(rivals.T) + outputs * np.arange(rows)
            added = (each.take(own) - each.take(other) for each in added)
        self._formula.credit(added, self._named(figures))
        return Explanations(scores, rivals, self._within_bounds(figures.T))

    def records(self, explained: Explanations, rows: slice) -> list[Explanation]:
        figures = explained.figures[rows]
        credited = map(dict, map(zip, repeat(self._inputs), figures[:, 1:].tolist()))
        own, other = explained.rivals[rows].T.tolist()
        records = [*map(self._record, own, other, figures[:, 0].tolist(), credited)]
        if self._bayes:
            rules = self._bayes_rule(self._bayes, explained.scores[rows])
            for record, rule in zip(records, rules, strict=True):
                record.update(rule)
        return records

    def _named(self, figures: Floats | list[float]) -> dict[str, Score]:
        """All but the baseline."""
        return dict(zip(self._inputs, figures[1:], strict=True))

    def _record(self, own: int, other: int, baseline: float, credited: dict[str, float]) -> Any:
        if not (classes := self._classes):
            return {"scale": self._scale, "baseline": baseline, "contributions": credited}
        return {
            "scale": self._scale,
            "class": classes[own],
            "against": classes[other],
            "baseline": baseline,
            "contributions": credited,
        }

    def _within_bounds(self, figures: Floats) -> Floats:
        """Where a bound holds a prediction back, the contributions shrink alike to add up to it."""
        if self._bounds != NO_BOUNDS:
            baseline, added = figures[:, :1], figures[:, 1:]
            total = added.sum(axis=1, keepdims=True)
            start, end = baseline.clip(*self._bounds), (baseline + total).clip(*self._bounds)
            is_held = (start != baseline) | (end != baseline + total)
            added *= np.divide(
                end - start, total, np.ones_like(total), where=is_held & (total != 0)
            )
            baseline[:] = start
        return figures

    def _bayes_rule(self, given: Bayes, joint: Floats) -> Iterator[Explanation]:
        def by_class(figures: Floats) -> Iterator[dict[str, float]]:
            return map(dict, map(zip, repeat(self._names), figures.tolist()))

        [prior] = by_class(np.exp(given.log_priors[None]))
        for likelihood, evidence, posterior in zip(
            by_class(joint - given.log_priors),
            np.logaddexp.reduce(joint, axis=1).tolist(),
            by_class(self._target.predict(joint)),
            strict=True,
        ):
            yield {
                "prior": prior.copy(),
                "log_likelihood": likelihood,
                "log_evidence": evidence,
                "posterior": posterior,
            }


def _rivals(scores: Floats) -> Ints:
    """The likeliest class and the next. Of two, the positive one comes first."""
    if scores.shape[1] <= 2:
        return np.broadcast_to([1, 0], (len(scores), 2))
    best, others = scores.argmax(axis=1), scores.copy()
    others[np.arange(len(scores)), best] = -np.inf
    return np.array([best, others.argmax(axis=1)]).T
