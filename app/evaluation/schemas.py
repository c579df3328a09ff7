from typing import Annotated

from pydantic import Field

from core.settings import Options


class Scoring(Options):
    beta: Annotated[float, Field(gt=0, le=1000)] = 1
    """For `f_beta`: recall counts this many times as much as precision."""
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    """With two classes, the cut to score at. Default: the model's own."""
