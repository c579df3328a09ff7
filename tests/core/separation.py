"""Whether an unpenalised fit has no finite optimum, by a linear programme.

The terms are built as docs/models.md describes them, with no code from `core`.
"""

import re
from collections import Counter

import numpy as np
from scipy.linalg import orth
from scipy.optimize import linprog


def is_separated(terms, y):
    """Whether some coefficients move no row away from its own class, and some row towards it."""
    basis = _basis(terms)
    classes, own = np.unique(y, return_inverse=True)
    unit = np.eye(len(classes))
    margins = np.array(
        [np.kron(unit[k] - other, row) for row, k in zip(basis, own, strict=True) for other in unit]
    )
    return _can_all_rise(margins)


def singles_out_zeros(terms, y):
    """Whether some coefficients lower the rate of some rows of 0, and move no other row's."""
    basis = _basis(terms)
    return _can_all_rise(np.vstack([-basis, basis[y > 0]]))


def _basis(terms):
    lengths = np.linalg.norm(terms, axis=0)
    used = terms[:, lengths > 0] / lengths[lengths > 0]
    return orth(used, rcond=1e-10) if used.size else used


def _can_all_rise(margins):
    if not margins.size:
        return False
    best = linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    assert best.success, best.message
    return -best.fun > 1e-5


def requested_terms(columns, types, settings, rows):
    """Without the missing value and calendar indicators, which are dropped if they separate."""
    intercept, keeps_constants = settings.get("intercept", True), "features" in settings
    terms = [np.ones(rows)] if intercept else []
    factors, needs_reference = {}, intercept
    for name, cells in columns.items():
        if types[name] == "text":
            terms += _word_counts(cells)
        elif types[name] in ("number", "date"):
            distinct = len(set(cells) - {None})
            if distinct > 1 or (distinct and keeps_constants):
                x = _numbers(cells, types[name], centred=intercept)
                degree = settings.get("columns", {}).get(name, {}).get("degree", 1)
                terms += [x**power for power in range(1, degree + 1)]
                factors[name] = [x]
        elif len(set(cells)) > 1 or keeps_constants:
            levels = _indicators(cells, needs_reference)
            terms += [term for level, term in levels.items() if level is not None]
            factors[name], needs_reference = list(levels.values()), True
    for left, right in settings.get("interactions", ()):
        terms += [a * b for a in factors.get(left, ()) for b in factors.get(right, ())]
    return np.reshape(terms, (len(terms), rows)).T


def _numbers(cells, type, centred):
    if type == "date":
        cells = [cell and np.datetime64(cell, "D").astype(int) for cell in cells]
    x = np.array(cells, dtype=float)
    x -= np.nanmin(x) if centred else 0
    return np.where(np.isnan(x), np.nanmean(x), x)


def _indicators(cells, needs_reference):
    """The reference is false, or else the commonest level."""
    counts = Counter(cells)
    levels = sorted(counts, key=lambda one: (one is not False, -counts[one], one is None, str(one)))
    kept = levels[1:] if needs_reference else levels
    return {level: np.array([cell == level for cell in cells], dtype=float) for level in kept}


def _word_counts(cells):
    rows = [re.findall(r"\w+", cell or "") for cell in cells]
    return [[row.count(word) for row in rows] for word in sorted(set().union(*rows))]
