"""Guesses cheaply which changes will help, so that only those are cross-validated.

A change's variables are fitted to what the best model so far got wrong on held-out rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from core.auto import proposals
from core.auto.budget import Budget
from core.auto.proposals import Change
from core.auto.sample import SearchSample
from core.auto.trials import SMALLEST_GAIN, Trial, mean_and_error, usual_extent
from core.base import Floats, Ints
from core.evaluation.lack_of_fit import WorkingResiduals
from core.fitting.frame import ModelFrame
from core.terms.parts import Cells, Keys, Part
from core.terms.plan import AnyTerm
from core.terms.term import Entries

_MOST_RESHAPED, _MOST_PAIRED = 40, 16  # Columns.
_MOST_SLOPES = 30
_KNOT_COST = 0.01  # Of a gain, so that the plainer of two like curves goes first.
_SURE = 2  # Standard errors. The best of hundreds of useless changes often passes one.


class Variables(NamedTuple):
    """Numbers of shape (variables, rows), or each row's level, or both: a slope for each level."""

    numbers: Floats | None = None
    levels: Ints | None = None

    def gains(self, residuals: WorkingResiduals) -> Floats:
        """They are sized as a penalised fit would size them."""
        numbers, levels = self
        if numbers is None:
            assert levels is not None
            return residuals.add_by_level(levels).gains
        if levels is None:
            return residuals.add(residuals.basis(_unit_sized(residuals.centred(numbers)))).gains
        [x] = _unit_sized(numbers)
        within = x - np.bincount(levels, x)[levels] / np.bincount(levels)[levels]
        return residuals.add_by_level(levels, within).gains


class Screen:
    def __init__(self, sample: SearchSample, budget: Budget) -> None:
        self.sample, self.budget = sample, budget
        self._shapes: dict[str, list[tuple[Change, ModelFrame]]] = {}
        self._last: tuple[Trial | None, list[Change]] = None, []

    def promising(self, best: Trial) -> list[Change]:
        """The changes whose gain stands out from its noise, the clearest first."""
        if self._last[0] is not best:
            ranked = sorted(self._margins(best), key=lambda pair: -pair[0])
            # A small gain may be only the shadow of a great one, so it waits for the next round.
            self._last = best, [change for margin, change in ranked if margin > ranked[0][0] / 20]
        return self._last[1]

    def _margins(self, best: Trial) -> Iterator[tuple[float, Change]]:
        assert best.fitted
        scores, family = best.fitted.scores, best.frame.data.target.family
        losses, gradients = family.measure(scores, best.fitted.y)
        if not best.settings.classifies:
            extent = usual_extent(abs(gradients[:, 0]), best.weight)
            gradients = gradients.clip(-extent, extent)
        curvature = family.curvature(scores).mean(axis=1) * best.weight
        if not curvature.any():
            return
        penalty = curvature.mean() if best.settings.l1_share else 2 * best.fitted.strength
        residuals = WorkingResiduals.of(gradients.T * best.weight, curvature, penalty)
        effects, rows = _effects(best), len(scores)
        for screen in (self._reshaped, self._paired):
            for change, gains in screen(best, residuals, effects):
                gain, noise = mean_and_error(gains * rows, np.full(rows, 1 / rows))
                self.budget.spent += 300 + 0.1 * scores.size
                if gain > max(_SURE * noise, SMALLEST_GAIN * float(best.weight @ losses)):
                    yield (gain - noise) * (1 - _KNOT_COST * change.knots), change

    def _reshaped(
        self, best: Trial, residuals: WorkingResiduals, effects: dict[str, Floats]
    ) -> Iterator[tuple[Change, Floats]]:
        mains = _mains(best.frame)
        for name in [name for name in effects if name in self.sample.lowest][:_MOST_RESHAPED]:
            rest = residuals.without(effects[name].T)
            now = _variables(mains[name], _cells(best.frame)).gains(rest)
            for change, frame in self._shapes_of(name):
                main = _mains(frame).get(name)
                if main and change.columns[name] != best.settings.of(name):
                    yield change, _variables(main, _cells(frame)).gains(rest) - now

    def _shapes_of(self, name: str) -> list[tuple[Change, ModelFrame]]:
        """Each way to enter a column, with its terms learned once."""
        if name not in self._shapes:
            sample, plain = self.sample, self.sample.plain
            column = next(column for column in plain.features if column.name == name)
            alone = sample.request.model_copy(update={"features": [name]})
            changes = proposals.shapes(sample, column)
            self._shapes[name] = [(c, sample.frame(c.applied_to(alone))) for c in changes]
        return self._shapes[name]

    def _paired(
        self, best: Trial, residuals: WorkingResiduals, effects: dict[str, Floats]
    ) -> Iterator[tuple[Change, Floats]]:
        mains, cells = _mains(best.frame), _cells(best.frame)
        terms = {name: _variables(mains[name], cells) for name in [*effects][:_MOST_PAIRED]}
        for change in proposals.interactions(best.settings, [*terms]):
            assert change.pair
            left, right = sorted(change.pair, key=lambda name: terms[name].numbers is None)
            exact = cells.parts.get(Part(column=left, view="level"))
            for gains in _gains_of_pair(residuals, terms[left].numbers, exact, terms[right]):
                yield change, gains


def _gains_of_pair(
    residuals: WorkingResiduals, numbers: Floats | None, exact: Keys | None, other: Variables
) -> Iterator[Floats]:
    """One column has numbers, exact values or, like a date, both. Numbers come first in a pair."""
    if other.levels is None:
        assert numbers is not None and other.numbers is not None
        lines = _unit_sized(np.array([numbers[0], other.numbers[0]]))
        with_product = np.vstack([lines, lines.prod(axis=0)])
        yield Variables(with_product).gains(residuals) - Variables(lines).gains(residuals)
        return
    count = int(other.levels.max()) + 1
    if numbers is not None:
        if count > _MOST_SLOPES:
            return
        yield Variables(numbers[:1], other.levels).gains(residuals)
    if exact:
        pairs = exact.codes.astype(np.int64) * count + other.levels
        yield residuals.add_by_level(np.unique(pairs, return_inverse=True)[1]).gains


def _mains(frame: ModelFrame) -> dict[str, AnyTerm]:
    """The term that stands for each column. Text and lists have none."""
    return {name: term for name, (term, _) in frame.plan.curves.items()} | frame.plan.categories


def _effects(trial: Trial) -> dict[str, Floats]:
    """What each column's main term adds to the scores, the most important first."""
    assert trial.fitted
    mains, cells, added = _mains(trial.frame), _cells(trial.frame), dict[str, Floats]()
    for effect in trial.fitted.formula.effects:
        name, view = effect.parts[0].column, effect.parts[0].view
        if name in mains and (effect.parts == mains[name].parts or view == "gap"):
            added[name] = added.get(name, 0) + effect.column(cells)
    return dict(sorted(added.items(), key=lambda item: -item[1].var(axis=0).sum()))


def _variables(main: AnyTerm, cells: Cells) -> Variables:
    encoded = main.encode(cells)
    if isinstance(encoded, Entries):
        return Variables(levels=encoded.slots)
    missing = np.isnan(cells.parts[main.parts[0]])
    return Variables(np.array(encoded + [missing] * bool(missing.any())))


def _cells(frame: ModelFrame) -> Cells:
    (batch,) = frame.data.batches
    return batch.cells


def _unit_sized(x: Floats) -> Floats:
    size = np.sqrt(np.vecdot(x, x) / x.shape[1])[:, None]
    return np.asarray(x / np.where(size > 0, size, 1))
