"""Gradient descent as the textbooks state it: θ := θ − rate · ∇J, from θ = 0.

The gradient is of all rows (batch), of one (stochastic) or of a few (mini-batch). An L1 penalty is
applied after each step, by soft thresholding. The exact optimum is known beforehand, so the descent
stops on its true distance from it and not on a guess.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.base import Floats, Ints
from core.design.matrix import Chunk, Design
from core.errors import TrainingError
from core.families.gaussian import Gaussian
from core.solvers.from_rows import FromRows
from core.solvers.kernels import arrays_of, stochastic_steps
from core.solvers.objective import Penalty, Scaling, Solution, violations

DEFAULT_TOLERANCE = 5e-4
DEFAULT_BATCH_SIZE = 32
MAX_EPOCHS = {"batch": 200_000, "stochastic": 20_000, "mini_batch": 50_000}
# With no tolerance given, the first epochs aim much closer: where that is easy, it adds digits.
_SPARE_EPOCHS = 1_000
_CLOSER = {"batch": 1e-14, "stochastic": 1e-5, "mini_batch": 1e-5}
_BLOWN_UP = 100.0  # Times the first cost, beyond which a rise is more than noise.
_FORECAST_EVERY = 2_000
_RATES_TRIED = 3


class Regime(NamedTuple):
    """How to descend. What is None is chosen here."""

    mode: str
    learning_rate: float | None = None
    max_epochs: int | None = None
    batch_size: int | None = None
    tolerance: float | None = None
    seed: int = 0
    standardized: bool = True


class Goal(NamedTuple):
    """The optimal cost, the cost of ignoring every term, and the target's spread."""

    cost: float
    null_cost: float
    unit: float


class _DivergedError(Exception):
    """Its argument is the epoch."""


class _Schedule:
    """Halves the rate once noise, and not distance, is what keeps the cost up.

    It looks back over ever longer spells of epochs. Noise shows as an average θ that is much better
    than the θs themselves, or as a spell that is no better than the last.
    """

    def __init__(self, rate: float, gap_of: Callable[[Floats], float]) -> None:
        self.rate, self._gap_of = rate, gap_of
        self._length, self._last_mean = 4.0, math.inf
        self._gaps: list[float] = []
        self._sum: Floats = np.zeros(1)

    def observe(self, theta: Floats, gap: float) -> None:
        self._gaps.append(gap)
        self._sum = self._sum + theta
        if len(self._gaps) < self._length:
            return
        mean, averaged = (
            sum(self._gaps) / len(self._gaps),
            self._gap_of(self._sum / len(self._gaps)),
        )
        if averaged < min(mean / 2, gap) or mean >= self._last_mean:
            self.rate, mean = self.rate / 2, math.inf
        self._length, self._last_mean = self._length * 1.2, mean
        self._gaps, self._sum = [], np.zeros(1)


@dataclass(frozen=True)
class Descent:
    fit: FromRows
    penalty: Penalty
    regime: Regime
    rows: int

    @property
    def batch_size(self) -> int:
        size = (
            1 if self.regime.mode == "stochastic" else self.regime.batch_size or DEFAULT_BATCH_SIZE
        )
        return self.rows if self.regime.mode == "batch" else min(size, self.rows)

    def cost(self, theta: Floats) -> float:
        return self.fit.value(theta) + self.penalty.cost(theta)

    def safe_rate(self) -> float:
        """1 / L, where L bounds how sharply the cost of a batch can curve."""
        whole, size = _top_eigenvalue(self.fit), self.batch_size
        if size < self.rows:
            scaling, mean_weight = self.fit.scaling, self.fit.weight / self.rows
            row = self.fit.chunks.reduce(lambda chunk: _largest_row(chunk, scaling), max)
            whole += (row / mean_weight - whole) / size
        return 1 / (float(self.fit.family.lipschitz * whole + 2 * self.penalty.l2.max()) or 1.0)

    def _resolved(self, rate: float) -> Regime:
        regime = self.regime
        return regime._replace(
            learning_rate=rate,
            max_epochs=regime.max_epochs or MAX_EPOCHS[regime.mode],
            batch_size=self.batch_size if regime.mode == "mini_batch" else None,
            tolerance=regime.tolerance or DEFAULT_TOLERANCE,
        )

    def run(
        self, rate: float, goal: Goal, progress: Callable[[float], None]
    ) -> tuple[Solution, Regime]:
        """Also the settings that it ran with. Of a schedule's rates, only the last converges."""
        schedule = self._schedule(rate, goal)
        try:
            return self._run(schedule, goal, progress), self._resolved(schedule.rate)
        except _DivergedError as error:
            raise TrainingError(
                "diverged",
                f"The cost rose in epoch {error}: a 'learning_rate' of {rate:g} is too high. "
                f"{self._rate_advice(goal, progress)}{self._scale_advice}",
            ) from None

    def _schedule(self, rate: float, goal: Goal) -> _Schedule:
        return _Schedule(rate, lambda theta: self.cost(theta) - goal.cost)

    def _run(self, schedule: _Schedule, goal: Goal, progress: Callable[[float], None]) -> Solution:
        regime = self.regime
        theta = np.zeros((len(self.penalty.units), self.fit.family.outputs))
        first = self.fit.value(theta)
        # A perfect fit has no cost to be a share of, and no cost is known better than its rounding.
        scale = max(goal.cost, 1e-12 * goal.null_cost)
        rounding = 4e-15 * math.sqrt(first * max(scale, 1e-29 * first))
        allowed = (regime.tolerance or DEFAULT_TOLERANCE) * scale + rounding
        closer = allowed if regime.tolerance else _CLOSER[self.regime.mode] * scale + rounding
        limit = regime.max_epochs or MAX_EPOCHS[self.regime.mode]

        costs: list[float] = []
        epochs = (
            self._batch(theta, schedule.rate)
            if self.regime.mode == "batch"
            else self._noisy(theta, schedule, goal)
        )
        for theta, cost in epochs:  # noqa: B007
            ceiling = (costs or [first])[-1] if self.regime.mode == "batch" else _BLOWN_UP * first
            if not cost <= ceiling * (1 + 1e-9) + 100 * rounding:
                raise _DivergedError(len(costs) + 1)
            costs.append(cost)
            gap = cost - goal.cost
            if gap <= (allowed if len(costs) >= _SPARE_EPOCHS else closer):
                break
            if len(costs) == limit or self._is_hopeless(costs, goal.cost, allowed):
                break
            whole_way = math.log(max(first - goal.cost, 2 * allowed) / allowed)
            progress(max(len(costs) / limit, 1 - math.log(max(gap / allowed, 1)) / whole_way))

        if gap > allowed and not regime.max_epochs:
            raise self._not_converged(len(costs), gap / scale)
        gradient = self.fit.measure(theta)[1] + 2 * self.penalty.l2 * theta
        worst = violations(gradient, theta, self.penalty.l1).max()
        return Solution(theta, costs, float(worst / goal.unit), converged=gap <= allowed)

    def _batch(self, theta: Floats, rate: float) -> Iterator[tuple[Floats, float]]:
        penalty, gradient = self.penalty, self.fit.measure(theta)[1]
        while True:
            theta = theta - rate * (gradient + 2 * penalty.l2 * theta)
            if not penalty.is_smooth:
                theta = np.sign(theta) * np.maximum(abs(theta) - rate * penalty.l1, 0) + 0.0
            value, gradient = self.fit.measure(theta)
            yield theta, value + penalty.cost(theta)

    def _noisy(
        self, theta: Floats, schedule: _Schedule, goal: Goal
    ) -> Iterator[tuple[Floats, float]]:
        """Rows come in a new order each epoch, chunk after chunk: this cannot be shared out."""
        scaling, mean_weight = self.fit.scaling, self.fit.weight / self.rows
        chunks = self.fit.chunks.map(lambda chunk: scaled_rows(chunk, scaling, mean_weight)).keep()
        random = np.random.default_rng(self.regime.seed)
        by_output = np.ascontiguousarray(theta.T)
        while True:
            for chunk in chunks.in_order(random.permutation(len(chunks)).tolist()):
                self.sweep(chunk, random.permutation(len(chunk.y)), by_output, schedule.rate)
            cost = self.cost(by_output.T)
            yield by_output.T, cost
            if self.regime.learning_rate is None:
                schedule.observe(by_output.T, cost - goal.cost)

    def sweep(self, chunk: Chunk, order: Ints, by_output: Floats, rate: float) -> None:
        """A short last batch takes a step as much shorter, so that every row counts alike."""
        dense, y, weight = (
            np.require(array, requirements=["C", "W"])
            for array in (chunk.design.dense, chunk.y, chunk.weight)
        )
        classifies = not self.fit.family.is_quadratic
        for rows in np.split(order, [len(order) - len(order) % self.batch_size]):
            if size := min(self.batch_size, len(rows)):
                stochastic_steps(
                    dense,
                    *arrays_of(chunk.design.sparse),
                    y,
                    weight,
                    rows,
                    by_output,
                    classifies,
                    size,
                    rate * size / self.batch_size,
                    self.penalty.l1.max(),
                    self.penalty.l2.max(),
                )

    def _is_hopeless(self, costs: list[float], optimal: float, allowed: float) -> bool:
        """Descent only slows, so its recent pace flatters it. Would even that take far too long?"""
        if self.regime.max_epochs or len(costs) % _FORECAST_EVERY:
            return False
        half = len(costs) // 2
        earlier, later = (min(part) - optimal for part in (costs[:half], costs[half:]))
        if min(earlier, later) <= allowed:
            return False
        reachable = math.log(earlier / later) / half * 10 * MAX_EPOCHS[self.regime.mode]
        return reachable < math.log(later / allowed)

    def _rate_advice(self, goal: Goal, progress: Callable[[float], None]) -> str:
        if rate := self._proven_rate(goal, progress):
            return f"{rate:.2g} would work, or leave it out."
        return (
            f"{self.safe_rate():.2g} would work only with 'max_epochs', for an unfinished fit. "
            'Leave it out, or reach the optimum with "solver": "auto".'
        )

    def _proven_rate(self, goal: Goal, progress: Callable[[float], None]) -> float | None:
        """A fixed rate that has converged. The safe one may be too noisy to, or too slow.

        It starts from where the schedule ends. Trials aim twice as close as was asked, which
        leaves a margin for the validation models.
        """
        tolerance = (self.regime.tolerance or DEFAULT_TOLERANCE) / 2
        trial = self.regime._replace(learning_rate=None, max_epochs=None, tolerance=tolerance)

        def converges(schedule: _Schedule, regime: Regime) -> bool:
            with suppress(TrainingError, _DivergedError):
                return replace(self, regime=regime)._run(schedule, goal, progress).converged
            return False

        schedule = self._schedule(self.safe_rate(), goal)
        if not converges(schedule, trial):
            return None
        for halvings in range(_RATES_TRIED):
            rate = float(f"{schedule.rate / 2**halvings:.2g}")
            if converges(self._schedule(rate, goal), trial._replace(learning_rate=rate)):
                return rate
        return None

    def _not_converged(self, epochs: int, share: float) -> TrainingError:
        has_rate = self.regime.learning_rate is not None
        rate_advice = " Leave out 'learning_rate' to have it scheduled." if has_rate else ""
        return TrainingError(
            "not_converged",
            f"After {epochs:,} epochs the cost is still {share:.3%} above the optimum."
            f'{self._scale_advice}{rate_advice} "solver": "auto" reaches the optimum, '
            "and setting 'max_epochs' accepts an unfinished fit.",
        )

    @property
    def _scale_advice(self) -> str:
        return "" if self.regime.standardized else " Set 'standardize' to true."


def scaled_rows(chunk: Chunk, scaling: Scaling, mean_weight: float) -> Chunk:
    """The chunk as θ sees it, laid out row by row, with the intercept as a dense column."""
    split = chunk.design.split - 1
    dense = np.empty((len(chunk.y), 1 + split))
    dense[:, 0] = scaling.intercept
    np.subtract(chunk.design.dense, scaling.centre[:split], out=dense[:, 1:])
    dense[:, 1:] *= scaling.factor[:split]
    others = chunk.design.sparse.copy()
    others.data *= scaling.factor[split:][others.indices]
    return Chunk(Design(dense, others), chunk.y, chunk.weight / mean_weight, chunk.fold)


def _largest_row(chunk: Chunk, scaling: Scaling) -> float:
    design = scaled_rows(chunk, scaling, 1.0).design.squared()
    lengths = design.dense.sum(axis=1) + design.sparse.sum(axis=1)
    return float((lengths * chunk.weight).max(initial=0))


def _top_eigenvalue(fit: FromRows) -> float:
    """Of the scaled XᵀWX / m, by power iteration. Half of it would still give a stable rate."""
    squared = FromRows(fit.chunks, fit.scaling, Gaussian(), fit.weight)
    vector, value = np.random.default_rng(0).uniform(0.5, 1, (1 + len(fit.scaling.factor), 1)), 0.0
    for iteration in range(100):
        vector = squared.hessian_times(vector)(vector / np.linalg.norm(vector))
        before, value = value, float(np.linalg.norm(vector))
        if not value or (iteration >= 10 and value < before * 1.001):
            break
    return value
