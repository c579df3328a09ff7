"""The textbook prediction interval of least squares."""

import numpy as np

from core.base import Floats
from core.errors import InputError
from core.families.links import ARRAYS
from core.scoring.formula import Formula
from core.scoring.predictor import Linear, Predictor


class Intervals:
    def __init__(self, predictor: Predictor) -> None:
        given = predictor.parameters
        if not (isinstance(given, Linear) and given.uncertainty):
            raise InputError(
                "invalid_setting",
                "'interval' needs an unpenalised regression ('linear') that converged on more "
                "rows than it has terms. Leave it out, or train such a model.",
            )
        self._uncertainty, self._smearing = given.uncertainty, given.smearing
        self._link = predictor.target.link
        self.leverage = Formula.linear(predictor.plan, given.uncertainty.root, given.means)
        """Its score is a vector whose squared length is a row's leverage."""

    def around(self, scores: Floats, leverage: Floats, level: float) -> Floats:
        """(rows, 2), from the model's scores and those of `leverage`."""
        from scipy.special import stdtrit  # Loaded late, to keep the serving process small.

        freedom, sigma = self._uncertainty.degrees_of_freedom, self._uncertainty.sigma
        lengths = np.sqrt(1 + np.vecdot(leverage, leverage))[:, None]
        half = -stdtrit(freedom, (1 - level) / 2) * sigma * lengths
        return np.asarray(self._link.inverse(scores - self._smearing + half * [-1, 1], ARRAYS))
