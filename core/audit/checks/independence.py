"""Does each row bring fresh evidence? And for naive Bayes, does each column?"""

import math

import numpy as np
from scipy import special

from core.audit.context import Context
from core.audit.findings import (
    Advice,
    Finding,
    Limits,
    NotApplicableError,
    as_json,
    exclusion,
    listed,
    setting,
)
from core.audit.residuals import Residuals
from core.audit.statistics import f_test, standardised

NEIGHBOURS = Limits(warn=0.2, fail=0.5)
WITHIN_CLASS = Limits(warn=0.5, fail=0.9)

_SORTED = 0.01
_MOST_COMPARED = 50


def independence(context: Context, residuals: Residuals) -> Finding:
    if context.settings.type == "naive_bayes":
        return _of_columns(context)
    if not context.settings.classifies:
        residuals.require_errors()
    run = residuals.sums.run
    durbin_watson = np.divide(run.steps, run.squares)
    correlation = 1 - np.divide(run.steps, 2 * (run.squares - run.total @ run.total / run.rows))
    figures = durbin_watson, 2 * special.ndtr(-abs(correlation) * math.sqrt(run.rows))
    verdict = NEIGHBOURS.grade(float(correlation), figures[1])
    if verdict == "pass":
        return Finding(verdict, "Neighbouring rows do not share their errors.", *figures)
    few_moves = context.settings.classifies and run.rises + run.falls < len(run.total)
    if few_moves or min(run.rises, run.falls) <= _SORTED * max(run.rises, run.falls):
        text = (
            f"The table is sorted by '{context.target}', which by itself makes neighbours' errors "
        )
        text += "alike. That does the model no harm, but it hides any true link between rows."
        advice = Advice("Nothing to change. To run the check, send the rows as they were recorded.")
        return Finding("not_applicable", text, *figures, [context.target], advice)

    text = f"A row's error resembles the one before it (correlation {correlation:.2f})"
    validation = context.settings.validation
    if (split_by := validation.time or validation.group) is None:
        text += ", so held-out scores may be too good, and intervals too narrow."
        return Finding(verdict, text, *figures, *_split(context))
    text += f", and validation allows for it by splitting on '{split_by}'."
    if context.settings.penalised:
        return Finding("pass", text, *figures)
    advice = Advice("Trust the held-out scores, but take intervals and p-values as too confident.")
    return Finding("warn", text, *figures, [split_by], advice)


def _split(context: Context) -> tuple[list[str], Advice]:
    """Names the column that the rows are ordered by, where there is one."""
    types = {given.column.name: given.column.type for given in context.predictor.plan.inputs}
    moves = np.diff(context.sample.numbers)
    in_order = np.minimum((moves > 0).sum(axis=1), (moves < 0).sum(axis=1)) <= _SORTED * len(
        context.sample
    )
    ordered = [name for name, found in zip(context.columns.numbers, in_order, strict=True) if found]
    if dates := [name for name in ordered if types[name] == "date"]:
        return dates[:1], setting("validation", {"time": dates[0]}, ", to be scored on later rows")
    for name, slots in zip(context.columns.categories, context.sample.slots, strict=True):
        levels = len(np.unique(slots))
        if levels >= 5 and np.count_nonzero(np.diff(slots)) < min(2 * levels, len(slots) / 2):
            purpose = ", if new rows will come from new groups"
            return [name], setting("validation", {"group": name}, purpose)
    example = ordered[0] if ordered else "COLUMN"
    return ordered[:1], Advice(
        f"If the rows are in order of time, train with {as_json('validation', {'time': example})}; "
        "if they come in groups, use `group` there. If they are merely sorted by a column, its "
        "effect bends: see `linearity`."
    )


def _of_columns(context: Context) -> Finding:
    """Naive Bayes adds up the columns' evidence, so evidence that two share is counted twice."""
    sample, names = context.sample, [*context.importance][:_MOST_COMPARED]
    if len(names) < 2:
        raise NotApplicableError("It compares columns, and the model has fewer than two.")
    evidence = [
        context.z_scores[[*context.columns.numeric].index(name)]
        if name in context.columns.numeric
        else sample.effects[context.columns.names.index(name), 0]
        for name in names
    ]
    within, classes = standardised(np.array(evidence), sample.shares), np.unique(sample.y)
    for members in sample.y == classes[:, None]:
        weights = sample.shares[members]
        within[:, members] -= (within[:, members] @ weights / weights.sum())[:, None]
    within = standardised(within.round(9), sample.shares)
    correlations = np.triu(abs((within * sample.shares) @ within.T), 1)
    pairs, largest = math.comb(len(names), 2), min(correlations.max(), 1.0)
    p_value = np.minimum(f_test(largest**2, 1, sample.evidence - len(classes) - 1) * pairs, 1)
    verdict = WITHIN_CLASS.grade(largest, float(p_value))
    if verdict == "pass":
        text = "Within a class the columns are about independent, as naive Bayes assumes."
        return Finding(verdict, text, largest, float(p_value))
    repeats: list[int] = []
    for place in range(len(names)):
        if (np.delete(correlations[:, place], repeats) >= WITHIN_CLASS.warn).any():
            repeats.append(place)
    pair = [names[place] for place in np.unravel_index(correlations.argmax(), correlations.shape)]
    text = f"{listed(pair)} move together within a class (correlation {largest:.2f}). "
    text += "Naive Bayes counts such evidence twice, and is overconfident."
    dropped = [names[place] for place in repeats]
    advice = exclusion(context.settings, dropped) + Advice("Or use type `logistic`.")
    columns = [*dict.fromkeys(pair + dropped)]
    return Finding(verdict, text, largest, float(p_value), columns, advice)
