"""What an audit stores with a model. An undefined figure is None."""

from typing import Literal, TypeAlias

from core.data import Data

CheckName: TypeAlias = Literal[
    "linearity", "homoscedasticity", "multicollinearity", "residual_normality",
    "feature_normality", "scale", "independence", "influence", "leakage", "calibration",
]  # fmt: skip
Verdict: TypeAlias = Literal["pass", "warn", "fail", "not_applicable"]


class Check(Data):
    name: CheckName
    verdict: Verdict


class Audit(Data):
    checks: list[Check]
