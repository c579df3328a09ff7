from typing import Annotated, TypeAlias

from pydantic import Field

from app.datasets.schemas import FileOptions
from core.audit.shapes import Drift
from core.base import FrozenModel, Notice, Omitted
from core.evaluation.figures import ClassificationMetrics, RegressionMetrics
from core.settings import Options


class Scoring(Options):
    beta: Annotated[float, Field(gt=0, le=1000)] = 1
    """For `f_beta`: recall counts this many times as much as precision."""
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """With two classes, the cut to score at. Default: the model's own."""


class EvaluateOptions(FileOptions, Scoring):
    pass


class Warned(FrozenModel):
    warnings: Omitted[list[Notice]] = Field(None, description="About how a file was read.")


class RegressionEvaluation(Warned, RegressionMetrics):
    pass


class ClassificationEvaluation(Warned, ClassificationMetrics):
    pass


class MeasuredDrift(Warned, Drift):
    pass


Evaluation: TypeAlias = RegressionEvaluation | ClassificationEvaluation
