"""How much one column says about another.

    explained(variable(frame["colour"]), variable(frame["rating"]))

For a target of classes that is written as numbers, pass `Levels.of(series)`.
"""

import numpy as np

from core.base import Floats, Ints
from core.profile.variables import Categories, Quantities, Variable


def explained(column: Variable, target: Variable) -> float:
    """The share of the target's variation that the column alone explains, from 0 to 1.

    Each row is predicted from the other rows of its level or bin, so a column earns nothing by
    merely having many levels. This is R² for a number, and the Brier skill score for classes.
    """
    column, target = column.where(target.known), target.where(target.known)
    if isinstance(column, Categories):
        return _explained_by_groups(column.codes, target)
    rows = len(column.values)
    bin_counts = {min(max(rows // 10, 2), most) for most in (10, 100)}
    scores = [_explained_by_groups(column.binned(bins), target) for bins in bin_counts]
    if isinstance(target, Quantities):
        scores.append(_explained_by_line(column, target))
    return max(scores)


def pearson(first: Quantities, second: Quantities) -> float | None:
    """Over the rows that have both."""
    both = first.known & second.known
    first, second = first.where(both), second.where(both)
    if both.sum() < 3 or np.ptp(first.scaled) == 0 or np.ptp(second.scaled) == 0:
        return None
    return float(np.corrcoef(first.scaled, second.scaled)[0, 1])


def cramers_v(first: Categories, second: Categories) -> float | None:
    """With Bergsma's correction, without which many levels look like a strong association."""
    both = first.known & second.known
    a, b, rows = first.codes[both], second.codes[both], int(both.sum())
    if rows < 3:
        return None
    counts_a, counts_b = np.bincount(a), np.bincount(b)
    in_a, in_b, together = _cross_counts(a, b)
    phi_squared = (together**2 / counts_a[in_a] / counts_b[in_b]).sum() - 1
    free_a, free_b = np.count_nonzero(counts_a) - 1, np.count_nonzero(counts_b) - 1
    ceiling = min(free - free**2 / (rows - 1) for free in (free_a, free_b))
    if ceiling <= 0:
        return None
    return float(np.sqrt(np.clip((phi_squared - free_a * free_b / (rows - 1)) / ceiling, 0, 1)))


def _explained_by_groups(codes: Ints, target: Variable) -> float:
    groups, rows = codes + 1, len(codes)  # The missing values are a group too.
    if rows < 3:
        return 0.0
    sizes = np.bincount(groups)
    within, around_mean = (
        _class_squares(groups, sizes, target.codes)
        if isinstance(target, Categories)
        else _number_squares(groups, sizes, target.scaled)
    )
    # Leaving a row out of a group of n stretches its residual by n / (n - 1).
    shared = sizes > 1
    total = around_mean.sum() * (rows / (rows - 1)) ** 2
    error = (within[shared] * (sizes[shared] / (sizes[shared] - 1)) ** 2).sum()
    error += around_mean[~shared].sum() * (rows / (rows - 1)) ** 2
    return float(np.clip(1 - error / total, 0, 1)) if total > 1e-28 else 0.0


def _number_squares(groups: Ints, sizes: Ints, y: Floats) -> tuple[Floats, Floats]:
    """Each group's sum of squares about its own mean, and about the mean of all."""
    means = np.bincount(groups, y) / np.maximum(sizes, 1)
    within = np.bincount(groups, (y - means[groups]) ** 2)
    return within.astype(float), np.bincount(groups, (y - y.mean()) ** 2).astype(float)


def _class_squares(groups: Ints, sizes: Ints, classes: Ints) -> tuple[Floats, Floats]:
    """The same sums, over the indicators of all classes."""
    priors = np.bincount(classes) / len(classes)
    in_group, _, together = _cross_counts(groups, classes)
    within = sizes - np.bincount(in_group, together**2, len(sizes)) / np.maximum(sizes, 1)
    around_mean = np.bincount(groups, 1 - 2 * priors[classes] + priors @ priors)
    return within, around_mean.astype(float)


def _explained_by_line(column: Quantities, target: Quantities) -> float:
    rows, correlation = len(column.values), pearson(column, target)
    if correlation is None:
        return 0.0
    x, y = column.where(column.known).scaled, target.scaled[column.known]
    leverage = 1 / len(x) + x**2 / (x @ x)
    if leverage.max() > 1 - 1e-9:
        return 0.0
    residuals = (y - y.mean() - x * (x @ y) / (x @ x)) / (1 - leverage)
    squares = (target.scaled * rows / (rows - 1)) ** 2
    error = residuals @ residuals + squares[~column.known].sum()
    return float(np.clip(1 - error / squares.sum(), 0, 1))


def _cross_counts(first: Ints, second: Ints) -> tuple[Ints, Ints, Floats]:
    """The pairs of codes that occur, and how often."""
    width = int(second.max()) + 1
    pairs, counts = np.unique(first * width + second, return_counts=True)
    return pairs // width, pairs % width, counts.astype(float)
