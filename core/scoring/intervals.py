"""Prediction intervals: the textbook's for least squares, and conformal ones for the rest."""

import math

import numpy as np

from core.base import Floats
from core.errors import InputError
from core.families.links import ARRAYS
from core.scoring.bands import Conformal
from core.scoring.leverage import Leverage
from core.scoring.predictor import Linear, Predictor, Uncertainty
from core.terms.parts import Cells, Values
from core.terms.target import Target


class Textbook:
    def __init__(self, predictor: Predictor, uncertainty: Uncertainty) -> None:
        given = predictor.parameters
        assert isinstance(given, Linear)
        self._uncertainty, self._smearing = uncertainty, given.smearing
        self._link = predictor.target.link
        self._leverage = Leverage(predictor.plan, uncertainty.root)

    def floats_a_row(self, level: float) -> int:
        return 2 * self._leverage.floats_a_row

    def around(self, scores: Floats, level: float, rows: Cells | Values) -> Floats:
        """(rows, 2)"""
        from scipy.special import stdtrit  # Loaded late, to keep the serving process small.

        freedom, sigma = self._uncertainty.degrees_of_freedom, self._uncertainty.sigma
        ours = self._leverage
        leverage = ours.column(rows) if isinstance(rows, Cells) else [ours.row(rows)]
        lengths = np.sqrt(np.add(1, leverage))[:, None]
        half = -stdtrit(freedom, (1 - level) / 2) * sigma * lengths
        return np.asarray(self._link.inverse(scores - self._smearing + half * [-1, 1], ARRAYS))


class FromHeldOut:
    def __init__(self, target: Target, conformal: Conformal) -> None:
        self._link, self._conformal = target.link, conformal

    def floats_a_row(self, level: float) -> int:
        self._band(level)  # Bulk scoring asks this first, and must be refused before it streams.
        return 8

    def around(self, scores: Floats, level: float, rows: Cells | Values) -> Floats:
        predicted = self._link.inverse(scores[:, 0], ARRAYS)
        return self._conformal.bands.around(predicted, self._band(level)).T

    def _band(self, level: float) -> float:
        """That of the next level that is stored, which errs on the wide side."""
        levels, rows = self._conformal.levels, self._conformal.rows
        if (place := levels.searchsorted(level - 1e-12)) == len(levels):
            raise _refusal(
                f"of {level} needs {math.ceil(round(level / (1 - level), 6)):,} held-out rows, and "
                f"this model had {rows:,}. Ask for {math.floor(levels[-1] * 1e5) / 1e5} at most, "
                "or train with more rows held out."
            )
        return float(self._conformal.needed[place])


def intervals_for(predictor: Predictor) -> Textbook | FromHeldOut:
    if predictor.target.classes:
        raise _refusal("is for regressions. A classifier gives 'probabilities': leave it out.")
    if predictor.uncertainty:
        return Textbook(predictor, predictor.uncertainty)
    if predictor.conformal:
        return FromHeldOut(predictor.target, predictor.conformal)
    raise _refusal(
        "comes from held-out errors, and this model kept none: its validation was skipped or held "
        "out under 10 rows, or Lineal 0.1.0 trained it. Train it again with validation."
    )


def _refusal(reason: str) -> InputError:
    return InputError("invalid_setting", f"'interval' {reason}")
