"""Coefficients that the rows cannot identify, though a solver would give them a number.

A person's schooling never varies, so beside a level for each person its effect can be anything.
Dropping one level, as the order of terms would, turns that into a number that means nothing.
"""

from collections.abc import Iterator

import numpy as np

from core.base import Bools
from core.design.moments import Moments
from core.solvers.qr import Factor
from core.terms.levels import Levels
from core.terms.plan import Plan

_ALL_OF_IT = 1 - 1e-11  # Of a variance.
_INVOLVED = 1e-4  # A standardised term's part in the recipe for another.


def absorbed(plan: Plan, moments: Moments) -> Iterator[tuple[slice, str]]:
    """Each term that never varies within the levels of a later, wider category, and its name."""
    spans, variation = [*plan.spans()], moments.scatter.diagonal()
    for place, (category, levels) in enumerate(spans):
        if category is not plan.categories.get(name := category.columns[0]) or not category.width:
            continue
        weights, pulls = moments.mean[levels] * moments.weight, moments.scatter[levels]
        reference = moments.weight - weights.sum()
        between = (pulls**2 / weights[:, None]).sum(axis=0)
        if reference > 1e-12 * moments.weight:
            between += pulls.sum(axis=0) ** 2 / reference
        is_constant = (between >= _ALL_OF_IT * variation) & (variation > 0)
        for term, span in spans[:place] if is_constant[: levels.start].any() else ():
            if 0 < term.width < category.width and is_constant[span].all():
                yield span, name


def entangled(plan: Plan, moments: Moments, factor: Factor, candidates: Bools) -> Bools:
    """The terms whose estimates hang on which level happened to be dropped as redundant.

    A level that merely repeats one other term takes nothing from it, and nor does a whole column.
    """
    is_kept, is_tied = factor.scaling.factor != 0, np.zeros(plan.width, dtype=bool)
    dropped = [
        place
        for term, span in plan.spans()
        if isinstance(term, Levels) and (is_kept[span].any() or len(term.columns) > 1)
        for place in span.start + np.flatnonzero(candidates[span] & ~is_kept[span])
        if moments.variance[place]
    ]
    if dropped and len(kept := factor.kept):
        gram = moments.about(np.append(factor.scaling.centre, 0.0))
        products = gram[np.ix_(kept, dropped)] * factor.scaling.factor[kept, None]
        recipes = abs(factor.solve(products / np.sqrt(gram[dropped, dropped]))) > _INVOLVED
        is_tied[kept] = recipes[:, recipes.sum(axis=0) > 1].any(axis=1)
    return is_tied
