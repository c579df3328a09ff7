"""Does each column bring naive Bayes fresh evidence?"""

import math

import numpy as np

from core.audit.context import Context
from core.audit.findings import Advice, Finding, Limits, NotApplicableError, exclusion, listed
from core.audit.statistics import f_test, standardised

WITHIN_CLASS = Limits(warn=0.5, fail=0.9)

_MOST_COMPARED = 50


def double_counting(context: Context) -> Finding:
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
