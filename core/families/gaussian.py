"""Numbers with errors of one size."""

from typing import Literal

import numpy as np

from core.base import Floats
from core.families.family import Family
from core.families.links import IDENTITY


class Gaussian(Family):
    """(h − y)² / 2"""

    name: Literal["gaussian"] = "gaussian"

    link = IDENTITY
    is_quadratic = has_dispersion = has_one_shape = True
    lipschitz = 1.0

    def measure(self, scores: Floats, y: Floats) -> tuple[Floats, Floats]:
        errors = scores - y[:, None]
        return errors[:, 0] ** 2 / 2, errors

    def curvature(self, scores: Floats, y: Floats | None = None) -> Floats:
        return np.ones_like(scores)

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)
