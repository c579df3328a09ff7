"""The one overall judgement of a model: the worst of its fit, its convergence and its checks."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from pydantic import Field

from core.artifact.diagnostics import Check
from core.artifact.model import Model
from core.audit.findings import worst
from core.base import FrozenModel
from core.evaluation.assessment import fit_verdict
from core.evaluation.figures import FitVerdict

Grade: TypeAlias = Literal["pass", "warn", "fail"]


class Standing(FrozenModel):
    verdict: Grade = Field(description="The worst of the fit, the convergence and the checks.")
    reason: str = Field(examples=["Good fit, with 1 failed check and 2 cautions"])


class _Fault(NamedTuple):
    grade: Grade
    words: str


FITS = {
    "good": Standing(verdict="pass", reason="Good fit"),
    "unknown": Standing(verdict="warn", reason="Fit not judged"),
    "underfit": Standing(verdict="fail", reason="Underfit"),
    "overfit": Standing(verdict="fail", reason="Overfit"),
}
"""Where a model stands on its fit alone."""


def standing_of(model: Model) -> Standing:
    """The fit is not enough alone, since a leak gives a fine one."""
    return judge(
        fit_verdict(model),
        model.record.findings.convergence.converged,
        model.audit.diagnostics.checks,
    )


def judge(fit: FitVerdict, converged: bool, checks: Sequence[Check]) -> Standing:
    faults = [] if converged else [_Fault("fail", "an unfinished descent")]
    faults += _counted(checks, "fail", "failed check") + _counted(checks, "warn", "caution")
    alone = FITS[fit.verdict]
    if not faults:
        return alone
    grades = [alone.verdict, *(fault.grade for fault in faults)]
    return Standing(
        verdict=worst(*grades),
        reason=f"{alone.reason}, with {' and '.join(fault.words for fault in faults)}",
    )


def _counted(checks: Sequence[Check], grade: Grade, noun: str) -> list[_Fault]:
    count = sum(check.verdict == grade for check in checks)
    return [_Fault(grade, f"{count} {noun}{'s' * (count > 1)}")] if count else []
