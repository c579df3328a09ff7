"""Does a column give the answer away?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from core.audit.case import Case
from core.audit.findings import Advice, Finding, NotApplicableError, exclusion, listed
from core.audit.residuals import Residuals
from core.audit.shapes import Verdict
from core.audit.statistics import standardised
from core.tables.profile.association import explained
from core.tables.profile.leaks import leak_reason
from core.tables.profile.variables import Levels, Quantities, Variable

SUSPICIOUS = 0.95
"""The share of the target that one column of several may explain alone without a warning."""

_ENOUGH_ROWS = 30
_INNOCENT_IN_A_ROW = 3
_MOST_EXAMINED = 20


class _Examined(NamedTuple):
    name: str
    explained: float
    reason: str | None


def leakage(case: Case, residuals: Residuals) -> Finding:
    if len(case.sample) < _ENOUGH_ROWS:
        raise NotApplicableError(f"Under {_ENOUGH_ROWS} rows, a leak cannot be told from luck.")
    examined = sorted(_examine(case), key=lambda column: -column.explained)
    if not examined:
        raise NotApplicableError("It looks at numbers and categories, and the model has none.")
    best, is_alone = examined[0], len(case.columns.names) == 1
    if leaks := [column for column in examined if column.reason]:
        text = " ".join(f"'{leak.name}' {leak.reason}." for leak in leaks[:3])
        text += " If it was made from the target, the scores will not hold in real use."
        # A model of one column may well be a law, such as an instrument's calibration.
        return _accusation(case, leaks, text, "warn" if is_alone else "fail")
    if best.explained >= SUSPICIOUS and not is_alone:
        text = f"'{best.name}' alone explains {best.explained:.1%} of the target, which is rare."
        suspects = [column for column in examined if column.explained >= SUSPICIOUS]
        return _accusation(case, suspects, text, "warn")
    columns = [name for name, share in case.importance.items() if share > 1e-3]
    if len(columns) > 1 and residuals.fits_exactly and len(case.sample) > 2 * residuals.parameters:
        text = f"The target is an exact formula of {listed(columns)}."
        advice = Advice("Put any that is not known before the target in `exclude`.")
        return Finding("warn", text, best.explained, columns=columns, advice=advice)
    text = f"No column gives the target away. Alone, '{best.name}' explains {best.explained:.0%}."
    return Finding("pass", text, best.explained)


def _accusation(case: Case, suspects: list[_Examined], text: str, verdict: Verdict) -> Finding:
    names = [suspect.name for suspect in suspects]
    condition = f"Unless you will have {listed(names)} before the target is known"
    advice = exclusion(case.settings, names).given(condition)
    return Finding(verdict, text, suspects[0].explained, columns=names, advice=advice)


def _examine(case: Case) -> Iterator[_Examined]:
    """Goes from the column most like the target, and stops when they turn out innocent."""
    sample, innocent = case.sample, 0
    target = _levels(sample.y) if case.settings.classifies else Quantities(sample.y)
    slots = dict(zip(case.columns.categories, sample.slots, strict=True))
    for name in _by_likeness(case)[:_MOST_EXAMINED]:
        column: Variable = (
            _levels(slots[name]) if name in slots else Quantities(case.numbers_of(name))
        )
        found = _Examined(name, explained(column, target), leak_reason(column, target))
        yield found
        innocent = 0 if found.reason or found.explained >= SUSPICIOUS else innocent + 1
        if innocent == _INNOCENT_IN_A_ROW:
            return


def _by_likeness(case: Case) -> list[str]:
    """By the correlation with the target of the column itself, or of its effect."""
    sample, columns = case.sample, case.columns
    actual = standardised(sample.predicted + sample.residuals, sample.shares) * sample.shares
    by_effect = abs(np.vecdot(standardised(sample.effects, sample.shares), actual)).max(axis=1)
    likeness = dict(zip(columns.names, np.nan_to_num(by_effect).tolist(), strict=True))
    for name, own in zip(columns.numeric, abs(case.z_scores @ actual.T).max(axis=1), strict=True):
        likeness[name] = max(likeness[name], own)
    return sorted([*columns.numbers, *columns.categories], key=lambda name: -likeness[name])


def _levels(values: np.ndarray) -> Levels:
    distinct, codes = np.unique(values, return_inverse=True)
    return Levels(codes, [*map(str, distinct.tolist())])
