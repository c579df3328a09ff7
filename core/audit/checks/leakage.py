"""Does a column give the answer away?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from core.artifact.diagnostics import Verdict
from core.audit.context import Context
from core.audit.findings import Advice, Finding, NotApplicableError, exclusion, listed
from core.audit.residuals import Residuals
from core.audit.statistics import standardised
from core.base import Floats
from core.design.matrix import Design
from core.profile.association import explained
from core.profile.leaks import BANDS, leak_reason
from core.profile.variables import Categories, Quantities, Variable

SUSPICIOUS = 0.95
"""The share of the target that one column of several may explain alone without a warning."""

_ENOUGH_ROWS = 30
_INNOCENT_IN_A_ROW = 3
_MOST_EXAMINED = 20
_TELLING_WORDS = (1, 2, 4, 8, 16, 32)


class _Examined(NamedTuple):
    name: str
    explained: float
    reason: str | None


def leakage(context: Context, residuals: Residuals) -> Finding:
    if len(context.sample) < _ENOUGH_ROWS:
        raise NotApplicableError(f"Under {_ENOUGH_ROWS} rows, a leak cannot be told from luck.")
    examined = sorted(_examine(context), key=lambda column: -column.explained)
    if not examined:
        raise NotApplicableError("The model has no column that could.")
    best, is_alone = examined[0], len(context.columns.names) == 1
    if leaks := [column for column in examined if column.reason]:
        text = " ".join(f"'{leak.name}' {leak.reason}." for leak in leaks[:3])
        text += " If it was made from the target, the scores will not hold in real use."
        # A model of one column may well be a law, such as an instrument's calibration.
        may_be_law = is_alone and leaks[0].reason != BANDS
        return _accusation(context, leaks, text, "warn" if may_be_law else "fail")
    if best.explained >= SUSPICIOUS and not is_alone:
        text = f"'{best.name}' alone explains {best.explained:.1%} of the target, which is rare."
        suspects = [column for column in examined if column.explained >= SUSPICIOUS]
        return _accusation(context, suspects, text, "warn")
    columns = [name for name, share in context.importance.items() if share > 1e-3]
    if (
        len(columns) > 1
        and residuals.fits_exactly
        and len(context.sample) > 2 * residuals.parameters
    ):
        text = f"The target is an exact formula of {listed(columns)}."
        advice = Advice("Put any that is not known before the target in `exclude`.")
        return Finding("warn", text, best.explained, columns=columns, advice=advice)
    text = f"No column gives the target away. Alone, '{best.name}' explains {best.explained:.0%}."
    return Finding("pass", text, best.explained)


def _accusation(
    context: Context, suspects: list[_Examined], text: str, verdict: Verdict
) -> Finding:
    names = [suspect.name for suspect in suspects]
    condition = f"Unless you will have {listed(names)} before the target is known"
    advice = exclusion(context.settings, names).given(condition)
    return Finding(verdict, text, suspects[0].explained, columns=names, advice=advice)


def _examine(context: Context) -> Iterator[_Examined]:
    """Goes from the column most like the target, and stops when they turn out innocent."""
    sample, innocent = context.sample, 0
    target = _levels(sample.y) if context.settings.classifies else Quantities(sample.y)
    counted = None
    if len(sample.exposure):  # Else any measure of size would pass for a leak.
        counted = None if leak_reason(Quantities(sample.exposure[0]), target) else target
        target = Quantities(sample.y / sample.exposure[0])

    def examined(name: str, column: Variable) -> _Examined:
        reason = leak_reason(column, target) or (leak_reason(column, counted) if counted else None)
        return _Examined(name, explained(column, target), reason)

    for name in _by_likeness(context)[:_MOST_EXAMINED]:
        views = (examined(name, column) for column in _views(context, name))
        yield (found := max(views, key=lambda view: (bool(view.reason), view.explained)))
        innocent = 0 if found.reason or found.explained >= SUSPICIOUS else innocent + 1
        if innocent == _INNOCENT_IN_A_ROW:
            return


def _views(context: Context, name: str) -> Iterator[Variable]:
    """Text or a list is grouped by which of its most telling words each row has.

    A few words that give the target away are a leak. A whole vocabulary that does is just text.
    """
    sample, columns, plan = context.sample, context.columns, context.predictor.plan
    if name in columns.categories:
        yield _levels(sample.slots[[*columns.categories].index(name)])
    elif name in columns.numbers:
        yield Quantities(context.numbers_of(name))
    else:
        alone, chosen = plan.with_terms([plan.labelled[name]]), np.zeros_like(context.data.usable)
        chosen[sample.rows] = True
        pieces = context.data.among(chosen).map(lambda batch: Design.of(alone, batch.cells).sparse)
        has = (sparse.vstack([*pieces]) > 0).astype(float).tocsc()
        share = has.T @ sample.shares
        covariances = abs(has.T @ _actual(context).T).max(axis=1)
        telling = np.argsort(-covariances / np.sqrt(np.maximum(share * (1 - share), 1e-9)))
        for count in _TELLING_WORDS:
            words = has[:, telling[:count]]
            yield _levels(words @ 2.0 ** np.arange(words.shape[1]))


def _actual(context: Context) -> Floats:
    """By output: what gives a variable's covariance with the standardised target."""
    sample = context.sample
    return standardised(sample.predicted + sample.residuals, sample.shares) * sample.shares


def _by_likeness(context: Context) -> list[str]:
    """By the correlation with the target of the column itself, or of its effect."""
    sample, columns, actual = context.sample, context.columns, _actual(context)
    by_effect = abs(np.vecdot(standardised(sample.effects, sample.shares), actual)).max(axis=1)
    likeness = dict(zip(columns.names, np.nan_to_num(by_effect).tolist(), strict=True))
    for name, own in zip(
        columns.numeric, abs(context.z_scores @ actual.T).max(axis=1), strict=True
    ):
        likeness[name] = max(likeness[name], own)
    return sorted(
        [*columns.numbers, *context.predictor.plan.labelled], key=lambda name: -likeness[name]
    )


def _levels(values: np.ndarray) -> Categories:
    distinct, codes = np.unique(values, return_inverse=True)
    return Categories(codes, [*map(str, distinct.tolist())])
