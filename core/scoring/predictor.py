"""All that is needed to predict, as plain data."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from core.base import Array, Floats, FrozenModel, Ints
from core.scoring.bands import Conformal
from core.scoring.formula import Formula
from core.tables.columns import Column
from core.tables.values import level_key
from core.terms.effects import Effect, Polynomial
from core.terms.plan import Plan
from core.terms.target import Target
from core.terms.term import Term


class Uncertainty(FrozenModel):
    """The coefficients' covariance is sigma² · root · rootᵀ."""

    root: Array
    sigma: float = Field(ge=0)
    degrees_of_freedom: float = Field(gt=0)


class Linear(FrozenModel):
    kind: Literal["linear"] = "linear"
    coefficients: Array
    """(1 + regressors, outputs), intercept first. Two classes have one output: the log-odds."""
    means: Array
    """Each regressor's training mean, from which explanations are measured."""
    smearing: float = 0.0
    """For a logged target: what is added to the score so that its exponential is a mean."""
    uncertainty: Uncertainty | None = None

    def formula(self, plan: Plan) -> Formula:
        formula = Formula.linear(plan, self.coefficients, self.means)
        formula = replace(formula, constant=formula.constant + self.smearing)
        if plan.exposure is None:
            return formula
        offset = Polynomial(plan.exposure.axis, 0.0, np.array([[0.0], [1.0]]), np.array([np.nan]))
        return replace(formula, effects=formula.effects | {offset: plan.exposure.mean_log})


class Bayes(FrozenModel):
    """Each array has a column for each class."""

    kind: Literal["bayes"] = "bayes"
    log_priors: Array
    means: Array
    """Of the dense regressors, like `variances`."""
    variances: Array
    log_probabilities: Array
    """Of the sparse ones."""

    def formula(self, plan: Plan) -> Formula:
        """Each class's joint log density. A missing number is no evidence."""
        dense, nothing = plan.dense_width, np.zeros(len(self.log_priors))

        def log_likelihood(term: Term, span: slice) -> Effect:
            if not term.axis:
                return term.effect(self.log_probabilities[span.start - dense : span.stop - dense])
            mean, variance = self.means[span.start], self.variances[span.start]
            parabola = np.array([-np.log(2 * np.pi * variance) / 2, nothing, -0.5 / variance])
            return Polynomial(term.axis, mean, parabola, missing=nothing)

        return Formula(
            self.log_priors, dict.fromkeys(starmap(log_likelihood, plan.spans()), nothing)
        )


class Predictor(FrozenModel):
    plan: Plan
    target: Target
    parameters: Annotated[Linear | Bayes, Field(discriminator="kind")]
    threshold: float = Field(0.5, ge=0, le=1)
    """With two classes, the probability from which the positive one is predicted."""
    conformal: Conformal | None = None
    """For the intervals of a regression that was validated, and has no textbook ones."""

    def __reduce__(self) -> tuple[Any, ...]:
        """As its fields alone: terms that have been scored hold functions that do not pickle."""
        return Predictor.model_validate, (self.model_dump(),)

    def formula(self) -> Formula:
        return self.parameters.formula(self.plan)

    @property
    def uncertainty(self) -> Uncertainty | None:
        return self.parameters.uncertainty if isinstance(self.parameters, Linear) else None

    @property
    def highest_interval(self) -> float | None:
        """The highest level that it has an interval for. 1 stands for any."""
        if self.uncertainty:
            return 1.0
        return float(self.conformal.levels[-1]) if self.conformal else None

    def for_dataset(self, columns: Iterable[Column]) -> Self:
        """For rows that are typed already: a 0.2 that was written 0.2% leaves no doubt."""
        signed = {level_key(column.name) for column in columns if column.percent}
        inputs = tuple(
            given.model_copy(update={"column": given.column.model_copy(update={"percent": False})})
            if level_key(given.column.name) in signed
            else given
            for given in self.plan.inputs
        )
        plan = Plan(inputs=inputs, terms=self.plan.terms, exposure=self.plan.exposure)
        return self.model_copy(update={"plan": plan})

    def without_uncertainty(self) -> Self:
        parameters = self.parameters.model_copy(update={"uncertainty": None})
        return self.model_copy(update={"parameters": parameters})

    def chosen_classes(self, probabilities: Floats) -> Ints:
        if probabilities.shape[1] == 2:
            return (probabilities[:, 1] >= self.threshold).astype(np.intp)
        return np.asarray(probabilities.argmax(axis=1))

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        terms, dense, classes = self.plan.width, self.plan.dense_width, len(self.target.classes)
        given = self.parameters
        if classes and self.conformal:
            raise ValueError("a classifier has no intervals")
        if isinstance(given, Linear):
            shapes = [(given.coefficients, (1 + terms, self.target.family.outputs))]
            shapes += [(given.means[None], (1, terms))]
            if given.uncertainty:
                root = given.uncertainty.root
                shapes += [(root, (1 + terms, root.size // (1 + terms)))]
        else:
            shapes = [(given.log_priors[None], (1, max(classes, 2)))]
            shapes += [(array, (dense, classes)) for array in (given.means, given.variances)]
            shapes += [(given.log_probabilities, (terms - dense, classes))]
            if (given.variances <= 0).any():
                raise ValueError("variances must be above 0")
        # JSON cannot tell the width of an array that has no rows.
        if classes == 1 or any(a.shape != shape and (a.size or all(shape)) for a, shape in shapes):
            raise ValueError("the parameters do not have the shape that the plan and target need")
        return self
