"""All that is needed to predict, as plain data."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from core.base import Array, FrozenModel
from core.terms.plan import Plan
from core.terms.target import Target


class Uncertainty(FrozenModel):
    """The coefficients' covariance is sigma² · root · rootᵀ."""

    root: Array
    sigma: float = Field(ge=0)
    degrees_of_freedom: float = Field(gt=0)


class Linear(FrozenModel):
    kind: Literal["linear"] = "linear"
    coefficients: Array
    """(1 + terms, outputs), intercept first. Two classes have one output: the log-odds."""
    means: Array
    """Each term's training mean, from which explanations are measured."""
    smearing: float = 0.0
    """For a logged target: what is added to the score so that its exponential is a mean."""
    uncertainty: Uncertainty | None = None


class Bayes(FrozenModel):
    """Each array has a column for each class."""

    kind: Literal["bayes"] = "bayes"
    log_priors: Array
    means: Array
    """Of the dense terms, like `variances`."""
    variances: Array
    log_probabilities: Array
    """Of the sparse terms."""


class Predictor(FrozenModel):
    plan: Plan
    target: Target
    parameters: Annotated[Linear | Bayes, Field(discriminator="kind")]
    threshold: float = Field(0.5, ge=0, le=1)
    """With two classes, the probability from which the positive one is predicted."""

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        terms, dense, classes = self.plan.width, self.plan.dense_width, len(self.target.classes)
        given = self.parameters
        if isinstance(given, Linear):
            shapes = [(given.coefficients, (1 + terms, classes if classes > 2 else 1))]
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
