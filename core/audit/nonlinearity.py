"""Looks in the sample's residuals for numbers whose effect bends, and pairs that act together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from core.audit.context import Context
from core.audit.findings import SIGNIFICANT
from core.audit.statistics import Grouped, f_test, quantile_groups, standardised
from core.base import Floats
from core.evaluation.lack_of_fit import WorkingResiduals, curve, unexplained
from core.families.links import ARRAYS, transformed

_MOST_EXAMINED = 8
_MOST_COMPANIONS = 30
_SMALLEST_VARIANCE = 0.01  # Or one confident mistake of a classifier would outweigh all else.


class Nonlinearity(NamedTuple):
    """A column and the settings that follow its curve, or a pair of columns to multiply."""

    columns: tuple[str, ...]
    change: dict[str, object]
    share: float
    """Of the squared error, which it would remove."""
    statistic: float
    p_value: float


class _Test(NamedTuple):
    share: float = 0.0
    statistic: float = 0.0
    p_value: float = 1.0


@dataclass
class NonlinearitySearch:
    """For one output."""

    context: Context
    output: int

    def __post_init__(self) -> None:
        sample = self.context.sample
        mean, family = sample.predicted[self.output], self.context.family
        if self.context.settings.classifies:
            information = variance = np.maximum(family.variance(mean), _SMALLEST_VARIANCE)
        else:
            variance = np.maximum(family.variance(mean), 1e-300)
            information = family.curvature(family.link.apply(mean, ARRAYS))
        self.names = list(self.context.columns.numeric)
        self.shares = sample.shares
        errors = sample.residuals[[self.output]] * np.sqrt(self.shares / variance)
        self.residuals = WorkingResiduals(errors, np.sqrt(self.shares * information))
        self.tests = 2 * len(self.names) * len(self.context.outputs)

    def nonlinearities(self, least_share: float) -> Iterator[Nonlinearity]:
        """Each one found is taken out of the errors, so that its neighbours are not blamed."""
        for place in np.argsort(self._suspicion)[:_MOST_EXAMINED]:
            if self._suspicion[place] < SIGNIFICANT:
                test = self._curve_test(place)
                counts = test.p_value < SIGNIFICANT and test.share >= least_share
                if counts and (change := self.best_change(place)):
                    yield Nonlinearity((self.names[place],), change, *test)
        if pair := self._pair():
            yield pair

    def likeliest(self) -> Nonlinearity | None:
        """For a fit that is known to bend, on rows too few to prove where."""
        for place in np.argsort(self._suspicion)[:_MOST_EXAMINED]:
            if change := self.best_change(place):
                return Nonlinearity((self.names[place],), change, *_Test())
        return None

    def best_change(self, place: int) -> dict[str, object] | None:
        """The curve with the best BIC, unless that is the present one."""
        own, others = self._own(place), self._others(place)
        span = self.context.columns.numeric[self.names[place]][1]
        coefficients = self.context.linear.optimum.coefficients[1:][span]
        slopes = coefficients[:, self.context.outputs[self.output] % coefficients.shape[1]]
        dense = self.context.sample.dense[span]
        straightened = self.residuals.without((slopes @ (dense - dense[:, :1]))[None])
        [wanted] = unexplained(straightened.errors, others)
        rows, floor = self.context.sample.evidence, 1e-16 * (wanted @ wanted)

        def fitted(terms: Floats) -> tuple[float, Floats]:
            basis = self.residuals.basis(terms, others)
            left = unexplained(wanted, basis)
            if len(basis) > rows / 4 and terms is not own:
                return np.inf, left
            return rows * np.log(left @ left + floor) + len(basis) * np.log(rows), left

        curves = [(None, own), *self._curves(place)]
        fits = [fitted(terms) for _, terms in curves]
        best = int(np.argmin([score for score, _ in fits]))
        if best:
            self.residuals = replace(self.residuals, errors=fits[best][1][None])
        return curves[best][0]

    @cached_property
    def _suspicion(self) -> Floats:
        """A quick p-value for every number at once, from its deciles and from its square."""
        z, rows = self.context.z_scores, self.context.sample.evidence
        pearson = standardised(self.residuals.errors[0] / np.sqrt(self.shares), self.shares)
        by_decile = Grouped.of(pearson, quantile_groups(z, 10), self.shares).p_values(rows)
        with_square = standardised(z * z, self.shares) @ (pearson * self.shares)
        return np.fmin(by_decile, f_test(with_square**2, 1, rows - 2))

    def _curve_test(self, place: int) -> _Test:
        z, others = self.context.z_scores[place], self._others(place)
        present = np.vstack([others, self.residuals.basis(self._own(place), others)])
        tests = (
            self._test(probe, present, self.tests) for probe in (curve(z, 3), curve(z, knots=9))
        )
        return min(tests, key=lambda test: (test.p_value >= SIGNIFICANT, -test.share))

    def _pair(self) -> Nonlinearity | None:
        places, rows = self._companions, self.context.sample.evidence
        z, pairs = self.context.z_scores[places], len(places) * (len(places) - 1) // 2
        weighted, [errors] = z * self.residuals.root, self.residuals.errors
        pulls = np.triu((weighted * errors) @ z.T, 1) ** 2
        shares = pulls / np.maximum(weighted**2 @ (z**2).T * (errors @ errors), 1e-300)
        if not pairs or not f_test(shares.max(), 1, rows - 2) * pairs < SIGNIFICANT:
            return None
        left, right = np.unravel_index(shares.argmax(), shares.shape)
        names = self.names[places[left]], self.names[places[right]]
        if set(names) in map(set, self.context.settings.interactions or ()):
            return None
        test = self._test((z[left] * z[right])[None], self._others(None), pairs)
        return Nonlinearity(names, {}, *test)

    def _test(self, probe: Floats, present: Floats, tests: int) -> _Test:
        """It must hold both as an F test and with errors of any spread (White's, as HC3)."""
        basis = self.residuals.basis(probe, present)
        added = self.residuals.add(basis, present)
        [errors] = added.errors
        freedom = self.context.sample.evidence - len(present) - len(basis)
        if not len(basis) or freedom < 1 or not errors.any():
            return _Test()
        pulls = basis @ errors
        share = np.minimum(pulls @ pulls / (errors @ errors), 1.0)
        scatter = basis * added.left_out
        noise = scatter @ scatter.T + 1e-20 * (errors @ errors) * np.eye(len(basis))
        robust = special.chdtrc(len(basis), pulls @ np.linalg.solve(noise, pulls))
        p_value = min(max(float(f_test(share, len(basis), freedom)), robust) * tests, 1.0)
        beyond_chance = share - (1 - share) * len(basis) / freedom
        return _Test(beyond_chance, share / (1 - share) * freedom / len(basis), p_value)

    @cached_property
    def _companions(self) -> list[int]:
        """The most important numbers, which are held fixed while one is examined."""
        rank = {name: place for place, name in enumerate(self.context.importance)}
        most = min(_MOST_COMPANIONS, len(self.context.sample) // 4)
        return sorted(sorted(range(len(self.names)), key=lambda i: rank[self.names[i]])[:most])

    def _others(self, place: int | None) -> Floats:
        z = self.context.z_scores[[other for other in self._companions if other != place]]
        terms = [np.ones(len(self.shares)), *z]
        if place is not None:
            terms.append(np.isnan(self.context.numbers_of(self.names[place])))
        return self.residuals.basis(np.array(terms))

    def _own(self, place: int) -> Floats:
        term, span = self.context.columns.numeric[name := self.names[place]]
        if term.width != (self.context.settings.of(name).degree or 1):
            return standardised(self.context.sample.dense[span], self.shares)
        return curve(self.context.z_scores[place], term.width)

    def _curves(self, place: int) -> Iterator[tuple[dict[str, object] | None, Floats]]:
        name, z = self.names[place], self.context.z_scores[place]
        term, asked = self.context.columns.numeric[name][0], self.context.settings.of(name)
        if term.width == 1 and (transform := self.context.logarithm_for(name)):
            logs = np.nan_to_num(transformed(self.context.numbers_of(name), transform))
            yield {"transform": transform}, standardised(logs, self.shares)[None]
        for degree in (2, 3):
            if degree > (asked.degree or 1):
                yield {"degree": degree}, curve(z, degree)
        for knots in (1, 3, 5, 9, 19):
            if knots > (asked.knots or 0):
                yield {"knots": knots}, curve(z, knots=knots)
