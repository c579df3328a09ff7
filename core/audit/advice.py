"""Tries each piece of advice before it is given: does it ease its check, and at what cost?"""

import json
import math
from dataclasses import replace
from typing import Any, NamedTuple

from core.artifact.diagnostics import CheckName
from core.audit.context import Context
from core.audit.findings import Advice, Finding, as_json, worst
from core.audit.rehearsal import Rehearsal, Rehearsed
from core.base import written
from core.errors import LinealError

_MOST_TRIED = 3
_TOO_COSTLY, _NEGLIGIBLE = 0.02, 0.005  # Shares of the held-out error.
# These change what the held-out error measures, so it cannot judge them.
_OF_JUDGING = {"validation", "cluster", "features"}


class _Trial(NamedTuple):
    before: Rehearsed
    after: Rehearsed


class _Move(NamedTuple):
    metric: str
    old: float
    new: float

    @property
    def gain(self) -> float:
        return 1 - self.new / self.old if self.old else math.nan

    def __str__(self) -> str:
        if abs(self.gain) < _NEGLIGIBLE:
            return f"the held-out {self.metric} hardly changes"
        old, new = written(self.old, 3), written(self.new, 3)
        way = "falls" if self.new < self.old else "rises"
        return f"the held-out {self.metric} {way} from {old} to {new}"


class _Place(NamedTuple):
    """In the order of checks: lower comes first."""

    has_no_settings: bool
    can_wait: bool
    cost: float


def with_advice_tried(
    context: Context, found: dict[CheckName, Finding]
) -> dict[CheckName, Finding]:
    """Best advice first. Settings that several checks ask for are given by the first they help."""
    rehearsal, findings = Rehearsal(context), dict(found)
    tried: dict[str, _Trial | LinealError] = {}
    given: dict[str, CheckName] = {}
    untried = [name for name in found if found[name].advice.settings.keys() - _OF_JUDGING]
    untried.sort(key=lambda name: (name != "leakage", found[name].verdict != "fail"))
    for name in untried:
        finding, key = found[name], json.dumps(found[name].advice.settings, sort_keys=True)
        if key in given:
            findings[name] = _deferred(finding, f"First follow the advice under `{given[key]}`.")
        elif key not in tried and len(tried) == _MOST_TRIED:
            findings[name] = _deferred(finding, "First see to the other checks, and train again.")
        else:
            tried[key] = tried.get(key) or _attempt(rehearsal, finding.advice.settings)
            findings[name] = _judged(name, finding, rehearsal, tried[key])
            given |= {key: name} if findings[name].advice.settings else {}
    return dict(sorted(findings.items(), key=lambda item: _place(*item)))


def _attempt(rehearsal: Rehearsal, settings: dict[str, Any]) -> _Trial | LinealError:
    try:
        return _Trial(rehearsal.unchanged, rehearsal.of(settings))
    except LinealError as error:
        return error


def _judged(
    name: CheckName, finding: Finding, rehearsal: Rehearsal, trial: _Trial | LinealError
) -> Finding:
    is_optional = name != "leakage"  # A leak's accuracy is not the model's to keep.
    if isinstance(trial, LinealError):
        return _withdrawn(finding, f"it failed: {trial.detail}") if is_optional else finding
    before, after = trial.before.errors, trial.after
    moves = [_Move(one, before[one], after.errors[one]) for one in before if one in after.errors]
    finding = replace(finding, gain=moves[0].gain if moves else math.nan)
    again = after.checklist.run(name)
    if is_optional and not _is_eased(rehearsal.before(name, finding), again):
        return _withdrawn(finding, "this check did not get better.")
    if is_optional and finding.gain < -_TOO_COSTLY:
        return _withdrawn(finding, f"{moves[0]}.")
    outcome = "this check eases" if again.verdict in ("warn", "fail") else "this check passes"
    outcome += f", and {moves[0]}" if moves else ""
    outcome += "".join(
        f", but {move}" for move in moves[1:] if move.gain < -_TOO_COSTLY < finding.gain
    )
    told = Advice(f"Tried on {rehearsal.rows:,} rows: {outcome}.")
    return replace(finding, advice=finding.advice + told)


def _is_eased(before: Finding, after: Finding) -> bool:
    if after.verdict in ("pass", "not_applicable"):
        return True
    if after.verdict == before.verdict:
        return after.statistic < before.statistic
    return worst(before.verdict, after.verdict) == before.verdict


def _withdrawn(finding: Finding, reason: str) -> Finding:
    advice = finding.advice
    changes = " and ".join(as_json(*change) for change in advice.settings.items())
    text = f"{advice.otherwise or 'No setting is advised.'} Lineal tried {changes}, but {reason}"
    return replace(finding, advice=Advice(text))


def _deferred(finding: Finding, text: str) -> Finding:
    otherwise = finding.advice.otherwise
    return replace(
        finding, advice=Advice(f"{text} If this remains: {otherwise}" if otherwise else text)
    )


def _place(name: CheckName, finding: Finding) -> _Place:
    """While a leak or the wrong validation stands, no other gain can be believed."""
    settings = finding.advice.settings
    if not settings:
        return _Place(True, True, 0.0)
    is_urgent = settings.keys() <= _OF_JUDGING or (name, finding.verdict) == ("leakage", "fail")
    return _Place(False, not is_urgent, 0.0 if math.isnan(finding.gain) else -finding.gain)
