"""An additive model's penalised loss, and Newton's method for it, by passes over the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core.base import Floats
from core.design.tabulated import Rows
from core.execution.passes import Chunks, add_each
from core.families.family import Family
from core.solvers.blocks import Basis
from core.solvers.conjugate import conjugate_gradients
from core.solvers.curvature import hessian_product
from core.solvers.precision import Precision

_HALVINGS = 40


class Point(NamedTuple):
    """`z` holds the weights, each measured in its prior's deviation."""

    z: Floats
    cost: float
    gradient: Floats


@dataclass(frozen=True)
class Posterior:
    """Its cost is the loss over the dispersion, plus |z|² / 2."""

    chunks: Chunks[Rows]
    family: Family
    basis: Basis
    dispersion: float

    def start(self) -> Point:
        weights, deviations = self.basis.weights, self.basis.deviations
        return self.at(np.divide(weights, deviations, np.zeros_like(weights), where=deviations > 0))

    def at(self, z: Floats) -> Point:
        family, coefficients = self.family, self.coefficients(z)

        def measure(chunk: Rows) -> tuple[float, Floats]:
            losses, slopes = family.measure(chunk.scores(coefficients), chunk.y)
            with np.errstate(all="ignore"):  # A step too far is taken back.
                pulls = chunk.design.transposed_times(slopes * chunk.weight[:, None])
                return float(chunk.weight @ losses), pulls

        loss, sums = self.chunks.reduce(measure, add_each)
        with np.errstate(all="ignore"):
            gradient = self.by_z(sums) / self.dispersion + z
        return Point(z, loss / self.dispersion + float(np.vdot(z, z)) / 2, gradient)

    def newton_step(self, point: Point, precision: Precision, enough: float) -> Floats:
        """Until about `enough` of the cost is left to gain."""
        step, _ = conjugate_gradients(
            self._hessian_times(point.z),
            precision.solve,
            point.gradient,
            is_close=lambda _, size: size <= 2 * enough,
        )
        return step

    def advance(self, point: Point, step: Floats) -> Point:
        """By as much of the step as lowers the cost."""
        promised = float(np.vdot(point.gradient, step))
        for length in 0.5 ** np.arange(_HALVINGS * (promised < -1e-13 * point.cost)):
            reached = self.at(point.z + length * step)
            if reached.cost <= point.cost + 0.1 * length * promised:
                return reached
        return point

    def basis_at(self, z: Floats) -> Basis:
        each = self.basis.each(z * self.basis.deviations)
        return Basis([replace(block, weights=weights) for block, weights in each])

    def coefficients(self, z: Floats) -> Floats:
        return self.basis.expand(z * self.basis.deviations)

    def by_z(self, by_coefficient: Floats) -> Floats:
        """The chain rule."""
        return self.basis.contract(by_coefficient) * self.basis.deviations

    def _hessian_times(self, z: Floats) -> Callable[[Floats], Floats]:
        times = hessian_product(self.chunks, self.family, self.coefficients(z))
        return lambda move: self.by_z(times(self.coefficients(move))) / self.dispersion + move


def left_to_gain(point: Point, precision: Precision) -> float:
    """Half of Newton's decrement."""
    return float(np.vdot(point.gradient, precision.solve(point.gradient))) / 2
