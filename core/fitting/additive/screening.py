"""Finds what the errors still hold: pairs of parts, and exact numbers that act as labels.

Each is judged by what it would add to the marginal likelihood, with its functions taken as
uncorrelated. That needs two sums for each function, and no fit.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from core.base import Floats, Ints
from core.design.tabulated import Tabulated
from core.fitting.additive.encoding import AdditiveTerm
from core.fitting.additive.functions import Functions, of_levels_in_pairs, of_numbers_in_pairs
from core.fitting.additive.learner import Learner
from core.fitting.additive.seasons import traces_a_season
from core.solvers.blocks import Basis, Block
from core.solvers.precision import free_share
from core.solvers.reml import Estimate
from core.terms.levels import Levels
from core.terms.splines import Pair, Spline, places_of

_MOST_DISTINCT = 0.75  # As a share of the rows, for numbers that recur.
_MOST_SIDES = 24
_LEAST_GAIN = 5.0  # In log likelihood.
_ALL_KNOTS, _FEWER_KNOTS, _MOST_LEVELS = 32, 24, 50  # Along one side of a pair.
_TRIED = 4.0 ** np.arange(8)  # Variances, in units of the noise in the mean of all rows.


class Side(NamedTuple):
    term: Spline | Levels
    functions: Functions


def sides_of(learner: Learner) -> list[Side]:
    """Of the parts that matter most, and of those that the caller paired."""
    asked = {name for pair in learner.frame.data.settings.interactions or () for name in pair}
    blocks = {
        term: block
        for term, block in learner.blocks.items()
        if isinstance(term, Spline) or (isinstance(term, Levels) and not term.only_recurring)
    }
    effects = {term: _effect(learner, term, block) for term, block in blocks.items()}
    ranked = sorted(blocks, key=lambda term: -effects[term].std(axis=0).max())
    chosen = {*ranked[:_MOST_SIDES], *(term for term in blocks if term.columns[0] in asked)}
    sides = (
        _of_numbers(learner, term, blocks[term].coefficients[:, effects[term].std(axis=0).argmax()])
        if isinstance(term, Spline)
        else _of_levels(term)
        for term in blocks
        if term in chosen
    )
    return [side for side in sides if places_of(side.term) > 1]


def promising_pairs(learner: Learner, sides: list[Side], most: int) -> dict[AdditiveTerm, Block]:
    """The best one of each two columns that the caller paired, and up to `most` others."""
    estimate, present = learner.estimate, {*learner.terms}
    blocks = {
        pair: _block_of(left.functions, right.functions, estimate.family.outputs)
        for left, right in combinations(sides, 2)
        if (pair := Pair(left=left.term, right=right.term)) not in present
        and not traces_a_season(pair)
    }
    if not blocks:
        return {}
    design, basis = (
        learner.design_of([*blocks]),
        Basis([estimate.basis.blocks[0], *blocks.values()]),
    )
    free = estimate.family.outputs * free_share(estimate.family.outputs)
    unit, starts = estimate.curvature.sum() / free, [span.start for span in basis.spans[1:]]
    spectra = np.hstack([np.zeros((2, 1)), *(block.spectra for block in blocks.values())])
    tried = [variance / unit * spectrum for spectrum in spectra for variance in _TRIED]
    gains, sure_gains = (
        free * np.array([np.add.reduceat(_gains(*evidence, one), starts) for one in tried])
        for evidence in _evidence(estimate, design, basis, free)
    )
    best, sure = (dict(zip(blocks, one.max(axis=0), strict=True)) for one in (gains, sure_gains))
    ranked = sorted(best, key=lambda pair: -best[pair])
    asked = [*_asked_for(learner, ranked)]
    chosen = (
        asked + [pair for pair in ranked if sure[pair] > _LEAST_GAIN and pair not in asked][:most]
    )
    where = dict(zip(blocks, gains.argmax(axis=0), strict=True))

    def started(pair: Pair) -> Block:
        shape, step = divmod(where[pair], len(_TRIED))
        shares = np.where(np.arange(2) == shape, 1.0, 0.1)
        return replace(blocks[pair], variances=shares * _TRIED[step] * estimate.dispersion / unit)

    return {pair: started(pair) for pair in chosen}


def numbers_that_label(learner: Learner) -> Iterator[str]:
    """Whole numbers, such as a customer's, whose rows of one exact value err together."""
    data = learner.frame.data
    numbers = {column.name for column in data.features if column.type == "number"}
    for term in learner.terms:
        name = term.columns[0]
        asked = data.settings.of(name)
        is_shaped = (
            asked.transform or asked.degree or asked.knots or asked.monotone or asked.as_type
        )
        if is_shaped or not (name in numbers and isinstance(term, Spline)):
            continue
        x = learner.sample.cells.parts[term.number.part]
        if (x % 1 > 0).any():
            continue
        distinct, value = np.unique(x, return_inverse=True)
        do_recur = len(term.knots) + 1 < len(distinct) < _MOST_DISTINCT * len(x)
        if do_recur and _gain_of_levels(learner.estimate, value) > _LEAST_GAIN:
            yield name


def _evidence(
    estimate: Estimate, design: Tabulated, basis: Basis, free: float
) -> Iterator[tuple[Floats, Floats]]:
    """The errors' squared pull on each function, and its information: plainly, and then warily.

    Where its rows err more than the family says, only their agreement counts, and for less. So a
    few wild rows prove nothing.
    """
    pulls = basis.contract(design.transposed_times(estimate.slopes))
    squares = (pulls**2).sum(axis=1) / free / estimate.dispersion
    errors = estimate.slopes**2 / estimate.counts[:, None] / estimate.dispersion
    by_row = np.column_stack([estimate.curvature.sum(axis=1), errors.sum(axis=1)]) / free
    information, seen = basis.contract(design.transposed_times(by_row), squared=True).T
    yield squares, information
    trust = np.divide(information, seen, np.ones_like(seen), where=seen > information)
    yield (squares - np.maximum(seen - information, 0)) * trust, information * np.sqrt(trust)


def _gain_of_levels(estimate: Estimate, level: Ints) -> float:
    """Only products of two rows' errors count, so that a few wild ones prove nothing."""
    curvature, slopes = estimate.curvature.mean(axis=1), estimate.slopes.T
    information = np.bincount(level, curvature).astype(float)
    shared = [np.bincount(level, one) ** 2 - np.bincount(level, one**2) for one in slopes]
    squares = np.mean(shared, axis=0) / estimate.dispersion + information
    tried = 1 / _TRIED / curvature.mean()
    return float(max(_gains(squares, information, one).sum() for one in tried) * len(slopes))


def _gains(squares: Floats, information: Floats, variances: Floats | float) -> Floats:
    signal = variances * information
    return (variances * squares / (1 + signal) - np.log1p(signal)) / 2


def _asked_for(learner: Learner, ranked: list[Pair]) -> Iterator[Pair]:
    present = [{*term.columns} for term in learner.terms]
    for names in map(set, learner.frame.data.settings.interactions or ()):
        if names not in present:
            yield from [pair for pair in ranked if {*pair.columns} == names][:1]


def _effect(learner: Learner, term: Spline | Levels, block: Block) -> Floats:
    """Nearly: on some of the sample's rows, each at its nearest knot."""
    table = np.pad(block.coefficients, [(0, 2), (0, 0)])
    places = learner.placed(term)
    return table[places[:: 1 + len(places) // 5_000].round().astype(np.intp)]


def _of_numbers(learner: Learner, term: Spline, curve: Floats) -> Side:
    """Some of the curve's own knots, so that a pair bends nowhere that the curve cannot."""
    most = len(curve) if len(curve) <= _ALL_KNOTS else _FEWER_KNOTS
    kept = np.linspace(0, len(curve) - 1, min(most, len(curve))).round().astype(np.intp)
    fewer = Spline(number=term.number, knots=tuple(term.knots[place] for place in kept))
    return Side(
        fewer, of_numbers_in_pairs(learner.placed(fewer), learner.sample.frequencies, curve[kept])
    )


def _of_levels(term: Levels) -> Side:
    commonest = term.commonest(_MOST_LEVELS)
    return Side(commonest, of_levels_in_pairs(commonest))


def _block_of(left: Functions, right: Functions, outputs: int) -> Block:
    spectra = np.array([np.outer(left.spectra[k], right.spectra[k]).ravel() for k in left.spectra])
    shapes, weights = (
        tuple(f"{k} pair" for k in left.spectra),
        np.zeros((spectra.shape[1], outputs)),
    )
    return Block(shapes, spectra, np.ones(2), weights, left.values, right.values)
