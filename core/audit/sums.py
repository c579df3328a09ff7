"""One pass over every training row, which sums all that the checks of residuals need."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from core.base import Floats, Ints
from core.design.matrix import Design
from core.families.links import ARRAYS, transformed
from core.fitting.data import Batch
from core.scoring.leverage import Leverage
from core.scoring.predictor import Linear, Predictor
from core.terms.parts import Cells

# The variables whose products are summed.
ONE, FIT, FIT_SQUARED, ERROR, ERROR_SQUARED = range(5)

_SUSPECTS = 10


class Basis(NamedTuple):
    """Some terms, and what makes them orthonormal. A row's squared length is then its leverage."""

    terms: Ints
    root: Floats
    rank: int


class Units(NamedTuple):
    """What the fit and the errors are measured in, so that their fourth powers stay in range."""

    fit_origin: float = 0.0
    fit: float = 1.0
    error: float = 1.0
    usual_errors: tuple[float, float] = (-np.inf, np.inf)


class Suspect(NamedTuple):
    """A row that stands out. `pull` is Cook's distance times the rank and the error variance."""

    row: int
    error: float
    leverage: float
    pull: float
    dense: Floats


@dataclass(frozen=True)
class Run:
    """How errors and the target move from each row to the next. Every row counts once."""

    rows: int
    first: Floats
    """The errors by output, and then the target."""
    last: Floats
    total: Floats
    squares: float
    steps: float
    rises: int
    falls: int
    lowest: float
    """Of the target."""

    @classmethod
    def of(cls, errors: Floats, y: Floats) -> Self:
        steps, moves = np.diff(errors, axis=0), np.diff(y)
        first, last = (np.append(errors[end], y[end]) for end in (0, -1))
        rises, falls = (int(np.count_nonzero(way)) for way in (moves > 0, moves < 0))
        squares, stepped = (float(np.vdot(each, each)) for each in (errors, steps))
        return cls(len(y), first, last, errors.sum(axis=0), squares, stepped, rises, falls, y.min())

    def __add__(self, later: "Run") -> "Run":
        seam = later.first - self.last
        return Run(
            self.rows + later.rows,
            self.first,
            later.last,
            self.total + later.total,
            self.squares + later.squares,
            self.steps + later.steps + float(seam[:-1] @ seam[:-1]),
            self.rises + later.rises + int(seam[-1] > 0),
            self.falls + later.falls + int(seam[-1] < 0),
            min(self.lowest, later.lowest),
        )


@dataclass(frozen=True)
class Sums:
    products: Floats
    """The weighted products of ONE to ERROR_SQUARED with each other."""
    projections: Floats
    """And with the basis."""
    squared_weights: float
    outliers: int
    outlier_squares: float
    strongest: list[Suspect]
    furthest: list[Suspect]
    run: Run

    def __add__(self, later: "Sums") -> "Sums":
        return Sums(
            self.products + later.products,
            self.projections + later.projections,
            self.squared_weights + later.squared_weights,
            self.outliers + later.outliers,
            self.outlier_squares + later.outlier_squares,
            sorted(self.strongest + later.strongest, key=lambda s: -s.pull)[:_SUSPECTS],
            sorted(self.furthest + later.furthest, key=lambda s: -abs(s.error))[:_SUSPECTS],
            self.run + later.run,
        )


@dataclass(frozen=True)
class Summing:
    """The work on one chunk. It holds nothing that cannot travel to another machine."""

    predictor: Predictor
    coefficients: Floats | None
    """None for an additive model, whose design would be far larger than its effects."""
    class_weights: Floats | None
    basis: Basis
    leverage: Leverage
    """Of the basis."""
    units: Units

    @np.errstate(all="ignore")
    def of(self, batch: Batch) -> Sums | None:
        if not len(batch.y):
            return None
        target, family = self.predictor.target, self.predictor.target.family
        (design, scores), weight = self._scored(batch.cells), batch.weighed_by(self.class_weights)
        if target.classes:
            chances = target.predict(scores)
            errors = (batch.y[:, None] == np.arange(chances.shape[1])) - chances
            information = np.maximum(chances[:, 0] * chances[:, 1], 1e-300)
            error = errors[:, 1] / np.sqrt(information)  # Pearson's residual.
        else:
            y, mean = transformed(batch.y, target.transform), family.link.inverse(scores, ARRAYS)
            error = family.pearson(y, mean[:, 0]) / self.units.error
            errors, information = error[:, None], family.curvature(scores)[:, 0]
        fit = (scores[:, 0] - self.units.fit_origin) / self.units.fit
        variables = np.array([np.ones(len(fit)), fit, fit * fit, error, error * error])
        weighted = variables * weight
        chosen = design.select(self.basis.terms)
        projections = chosen.transposed_times(weighted.T).T @ self.basis.root

        # Of a row that has a count, the question is what one observation does.
        one_copy = weight if batch.counts is None else weight / batch.counts
        leverage = self.leverage.column(batch.cells) * information * one_copy
        pull = variables[ERROR_SQUARED] * one_copy * leverage / (1 - leverage) ** 2
        pull[leverage > 1 - 1e-8] = 0  # Alone in its level, it moves no other row's prediction.
        low, high = self.units.usual_errors
        wild = np.flatnonzero((error < low) | (error > high))

        def suspects(among: Ints, size: Floats) -> list[Suspect]:
            return [
                Suspect(int(batch.rows[i]), error[i], leverage[i], pull[i], design.dense[i].copy())
                for i in among[np.argsort(-size[among], kind="stable")[:_SUSPECTS]]
            ]

        return Sums(
            np.dot(weighted, variables.T),
            projections,
            float(weight @ weight),
            len(wild),
            weighted[ERROR_SQUARED, wild].sum(),
            suspects(np.flatnonzero(pull >= pull.max() / 10), pull),
            suspects(wild, abs(error)),
            Run.of(errors, batch.y),
        )

    def _scored(self, cells: Cells) -> tuple[Design, Floats]:
        plan, given = self.predictor.plan, self.predictor.parameters
        if self.coefficients is None:
            assert isinstance(given, Linear)
            scores = self.predictor.formula().column(cells) - given.smearing
            return Design.of(plan.with_terms([]), cells), scores
        design, offset = Design.of(plan, cells), plan.offset(cells)
        return design, design.times(self.coefficients) + (0 if offset is None else offset[:, None])
