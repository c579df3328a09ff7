"""A solved objective, with the evidence that reporting draws on."""

from dataclasses import dataclass

from core.artifact.record import Convergence
from core.base import Floats, Notice
from core.fitting.tuning import Visit
from core.solvers.descent import Regime
from core.solvers.problem import Problem
from core.solvers.qr import Factor


@dataclass(frozen=True)
class Optimum:
    problem: Problem
    coefficients: Floats
    convergence: Convergence
    strength: float = 0.0
    curve: list[Visit] | None = None
    """The cross-validation that chose `strength`."""
    factor: Factor | None = None
    remainders: Floats | None = None
    """The digits of least-squares coefficients that do not fit in a float."""
    unidentified: tuple[int, ...] = ()
    """Terms whose coefficients predict, but mean nothing one by one."""
    notices: tuple[Notice, ...] = ()
    regime: Regime | None = None
    """The settings that gradient descent ran with."""
