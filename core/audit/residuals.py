"""A model's errors on all of its training rows, as the checks read them."""

import operator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from core.audit.context import Context
from core.audit.findings import NotApplicableError
from core.audit.statistics import whitening
from core.audit.sums import ERROR, ONE, Basis, Summing, Sums, Units
from core.base import Floats, Ints
from core.design.matrix import Chunk
from core.design.moments import Moments
from core.scoring.leverage import Leverage
from core.scoring.predictor import Linear

WILD = 5
"""An error beyond this many robust standard deviations is an outlier."""

_MAD_TO_STD = 1.4826
_MOST_BASIS_TERMS = 300
# Errors below this share of the target's spread are rounding, or the pull of a faint penalty.
_EXACT, _NEARLY_EXACT = 1e-11, 1e-3


@dataclass(frozen=True)
class Residuals:
    context: Context

    @cached_property
    def sums(self) -> Sums:
        context, frame = self.context, self.context.fit.frame
        coefficients = None if context.is_additive else context.linear.optimum.coefficients
        terms = (term for term, span in frame.plan.spans() if span.stop < len(self.basis.terms))
        leverage = Leverage(frame.plan.with_terms(terms), self.basis.root)
        summing = Summing(
            context.predictor, coefficients, frame.class_weights, self.basis, leverage, self._units
        )
        by_chunk = frame.data.among(frame.among).map(summing.of)
        return reduce(operator.add, filter(None, by_chunk))

    @property
    def weight(self) -> float:
        return float(self.sums.products[ONE, ONE])

    @property
    def evidence(self) -> float:
        """The rows that verdicts count on. Large weights make a p-value small, but not a case."""
        return self.weight**2 / self.sums.squared_weights

    @cached_property
    def parameters(self) -> int:
        if self.context.is_additive:
            return self.context.fit.describe()[1].parameters
        if not self.context.settings.penalised and self._exact_basis:
            return self.basis.rank
        return max(self.basis.rank, int(np.count_nonzero(self.context.linear.optimum.coefficients)))

    def require_errors(self) -> None:
        if self.context.settings.classifies:
            raise NotApplicableError("It concerns the errors of a regression, not of a classifier.")
        if min(self.weight, self.sums.run.rows) < self.parameters + 2:
            raise NotApplicableError(
                "The model has about as many coefficients as rows, or more, so its errors on "
                "those rows say nothing. Go by the held-out metrics."
            )
        if self.fits_exactly:
            raise NotApplicableError("The model fits every row exactly: there are no errors.")

    @cached_property
    def fits_exactly(self) -> bool:
        settings = self.context.settings
        if settings.classifies:
            return False
        error = np.sqrt(self.sums.products[ERROR, ERROR] / self.weight)
        return bool(error * self._units.error <= self._rounding())

    def _rounding(self) -> float:
        context, settings = self.context, self.context.settings
        share = _NEARLY_EXACT if settings.penalised or settings.descends else _EXACT
        if context.is_additive:
            y = context.sample.y
            return float(share * context.family.pearson(y, np.array(y.mean())).std())
        problem = context.linear.optimum.problem
        if not settings.is_least_squares:  # Its errors are Pearson's, and its solver less exact.
            return float(max(share, 1e-8) * np.sqrt(problem.size.curvature))
        variance, mean = problem.moments.variance[-1], problem.moments.mean[-1]
        return float(share * np.sqrt(variance) + 8 * np.spacing(abs(mean)))

    def unexplained(self, *also_by: int) -> tuple[Floats, int]:
        """The products once the basis and these variables are regressed out, and their rank."""
        whole, projections = self.sums.products, self.sums.projections
        products, rank = whole - projections @ projections.T, self.basis.rank
        for one in also_by:
            if products[one, one] > 1e-9 * whole[one, one]:
                products = products - np.outer(products[one], products[one]) / products[one, one]
                rank += 1
        return products, rank

    @cached_property
    def basis(self) -> Basis:
        if self.context.is_additive:  # Its leverage is not measured, so only the mean is taken out.
            frame = self.context.fit.frame
            return Basis(np.arange(1), np.array([[frame.observations**-0.5]]), 1)
        return self._exact_basis or self._numeric_basis()

    @cached_property
    def _exact_basis(self) -> Basis | None:
        given = self.context.predictor.parameters
        if not (isinstance(given, Linear) and given.uncertainty):
            return None
        root = given.uncertainty.root
        return Basis(np.arange(len(root)), root, int(root.any(axis=0).sum()))

    def _numeric_basis(self) -> Basis:
        """A penalty holds the levels' terms in check, so only numbers can lend a row leverage."""
        context, fit = self.context, self.context.linear
        plan, problem = fit.frame.plan, fit.optimum.problem
        width = plan.dense_width if context.settings.penalised else plan.width
        if width > min(_MOST_BASIS_TERMS, fit.frame.rows / 2) or problem.family.outputs > 1:
            width = 0
        terms, moments = np.arange(1 + width), problem.moments
        if width and (not problem.family.is_quadratic or moments.scatter.ndim == 1):
            moments = _information(context, terms)
        scatter = moments.scatter[:width, :width] if width else np.empty((0, 0))
        if context.settings.classifies:
            ridge = 2 * fit.optimum.strength * (1 - problem.l1_ratio) * problem.moments.weight
            scatter = scatter + np.diag(ridge * problem.penalty_scales[:width] ** 2)
        slopes = whitening(scatter)
        root = np.pad(slopes, [(1, 0), (1, 0)])
        root[0] = np.append(moments.weight**-0.5, -moments.mean[:width] @ slopes)
        return Basis(terms, root, root.shape[1])

    @cached_property
    def _units(self) -> Units:
        if not self.context.family.is_quadratic:
            return Units()
        sample = self.context.sample
        fitted, errors = sample.predicted[0], sample.residuals[0]
        # Without an intercept, the square of the fit depends on where it is measured from.
        origin = sample.shares @ fitted if self.context.settings.intercept is not False else 0.0
        fit, unit = (abs(each).max() or 1.0 for each in (fitted - origin, errors))
        errors = errors / unit

        def median(values: Floats) -> float:
            return float(np.quantile(values, 0.5, weights=sample.shares, method="inverted_cdf"))

        middle = median(errors)
        # The floor is for a model that fits over half of its rows exactly.
        reach = WILD * max(_MAD_TO_STD * median(abs(errors - middle)), errors.std() / 10)
        return Units(origin, fit, unit, (middle - reach, middle + reach))


def _information(context: Context, terms: Ints) -> Moments:
    """The terms' moments, each row weighted by how much it tells about the coefficients."""
    optimum, family = context.linear.optimum, context.family
    coefficients = optimum.coefficients

    def moments(chunk: Chunk) -> Moments:
        weight = chunk.weight * family.curvature(chunk.scores(coefficients))[:, 0]
        return Moments.of(replace(chunk.select(terms), weight=weight))

    return optimum.problem.chunks.reduce(moments)
