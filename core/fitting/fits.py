"""A fit of any type."""

from typing import TypeAlias

from core.base import Bools
from core.execution.passes import Runner
from core.fitting.bayes import BayesFit, fit_bayes
from core.fitting.data import TrainingData
from core.fitting.frame import ModelFrame
from core.fitting.linear import LinearFit, fit_linear

Fit: TypeAlias = LinearFit | BayesFit


def fit(data: TrainingData, among: Bools, runner: Runner) -> Fit:
    """Learns everything, the plan and λ included, from these rows alone."""
    runner.progress("fitting", 0)
    return fit_frame(ModelFrame.of(data, among), runner)


def fit_frame(frame: ModelFrame, runner: Runner) -> Fit:
    is_bayes = frame.data.settings.type == "naive_bayes"
    return fit_bayes(frame) if is_bayes else fit_linear(frame, runner)
