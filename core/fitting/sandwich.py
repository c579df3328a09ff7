"""Covariances that take the errors as they are, and not as the model assumes them to be.

Each is a root, as in `inference`. White (1980), and Liang and Zeger (1986) for clusters.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from core.base import Floats, Ints
from core.design.matrix import Chunk, Design
from core.errors import InputError
from core.families.family import Family
from core.families.links import ARRAYS
from core.fitting.data import Batch
from core.fitting.frame import ModelFrame
from core.fitting.optimum import Optimum

_BLOCK_ROWS = 4_096
# How many times too small a variance may be, overall and for any one term. A test that is meant to
# err in 5% of tables then errs in 9% and 11%.
_HARMLESS, _HARMLESS_TO_A_TERM = 1.35, 1.5
_FEWEST_ROWS = 20  # By weight, of a level whose own design effect counts.


class Covariance(NamedTuple):
    root: Floats
    freedom: float
    """Of the t tests that go by it."""
    floor: Floats | None = None
    """A root whose errors stand where they are larger. A level's only row has no error to go by."""


def errors_of(root: Floats, change: Any) -> Floats:
    """The standard errors of `change` times the coefficients, by output."""
    return np.sqrt([np.vecdot(changed := change @ one, changed) for one in root])


@dataclass(frozen=True)
class Sandwich:
    frame: ModelFrame
    optimum: Optimum
    bread: Floats
    """A root of the inverse of the observed information."""

    def white_errors(self, change: Any) -> Floats:
        """HC0's standard errors of `change` times the coefficients, by output."""
        optimum, factor = self.optimum, self.optimum.problem.factor or self.optimum.factor
        if len(self.bread) > 1 or not (factor and factor.is_well_conditioned):
            return errors_of(self.by_row(), change)
        # Squaring costs few digits here, and a row then costs only its non-zeros.
        plan, encode = self.frame.plan, self.frame.encoder()
        family, coefficients = optimum.problem.family, optimum.coefficients
        centre, is_dense = (
            factor.scaling.centre[: plan.dense_width],
            plan.width <= 2 * plan.dense_width,
        )

        def meat(batch: Batch) -> Any:
            chunk = encode(batch)
            pulls = family.measure(chunk.scores(coefficients), chunk.y)[1][:, 0] * chunk.weight
            design = chunk.design.shifted(centre)
            return design.gram(pulls**2 / batch.frequencies, dense=is_dense)

        # The meat is of centred terms, so the bread's intercept moves there on one side.
        centred = self.bread[0].copy()
        centred[0] += centre @ centred[1 : 1 + len(centre)]
        reach = np.dot(centred, centred.T)
        reach[0] -= centre @ reach[1 : 1 + len(centre)]
        reach = change @ reach
        spread = self.frame.data.among(self.frame.among).reduce(meat) @ reach.T
        return np.sqrt([np.maximum(np.einsum("ij,ji->i", reach, spread), 0)])

    def by_row(self, jackknife: bool = False) -> Floats:
        """HC0. With `jackknife`, HC3, which holds even where a few rows have most of the weight."""
        encode, pulls = self.frame.encoder(), self._pulls(jackknife)

        def meat(batch: Batch) -> Floats:
            total = np.zeros((pulls.bread.shape[2],) * 2)
            for rows, pull in pulls.of(encode(batch), batch.counts):
                # Only a count makes more rows. Any other weight makes one row pull harder.
                pull = pull if batch.counts is None else pull / np.sqrt(batch.counts[rows, None])
                total += pull.T @ pull
            return total

        return self._around(self.frame.data.among(self.frame.among).reduce(meat))

    def by_cluster(self, parameters: int) -> Covariance:
        """With the small-sample correction of Stata and statsmodels."""
        frame, encode, pulls = self.frame, self.frame.encoder(), self._pulls(jackknife=False)
        cluster_of_row, count = _clusters(frame)

        def sums(batch: Batch) -> list[tuple[Ints, Floats]]:
            blocks = pulls.of(encode(batch), batch.counts)
            return [_summed(cluster_of_row[batch.rows[rows]], pull) for rows, pull in blocks]

        totals = np.zeros((count, self.bread.shape[2]))
        for blocks in frame.data.among(frame.among).map(sums):
            for clusters, pull in blocks:
                totals[clusters] += pull
        rows = frame.observations
        correction = count / (count - 1) * (rows - 1) / max(rows - parameters, 1)
        return Covariance(self._around(totals.T @ totals * correction), count - 1)

    def _pulls(self, jackknife: bool) -> "_Pulls":
        return _Pulls(self.optimum.problem.family, self.optimum.coefficients, self.bread, jackknife)

    def _around(self, meat: Floats) -> Floats:
        values, vectors = linalg.eigh(meat, driver="evd")
        return np.asarray(self.bread @ (vectors * np.sqrt(np.maximum(values, 0))))


class _Pulls(NamedTuple):
    """Each row's gradient, where the information is the identity."""

    family: Family
    coefficients: Floats
    bread: Floats
    jackknife: bool

    def of(self, chunk: Chunk, counts: Floats | None) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(chunk.y), _BLOCK_ROWS):
            block = chunk.take(rows := slice(start, start + _BLOCK_ROWS))
            scores = block.scores(self.coefficients)
            gradients = self.family.measure(scores, block.y)[1] * block.weight[:, None]
            pull, leverage = np.zeros(1), np.zeros(len(scores))
            for part, gradient, curvature in zip(
                self.bread, gradients.T, self.family.curvature(scores).T, strict=True
            ):
                place = block.design.times(part)
                pull = pull + place * gradient[:, None]
                leverage += np.vecdot(place, place) * curvature * block.weight
            if self.jackknife:
                leverage /= 1 if counts is None else counts[rows]
                pull /= np.maximum(1 - leverage, 0.01)[:, None]
            yield rows, pull


def are_sampling_weights(frame: ModelFrame, optimum: Optimum) -> bool:
    """Whether the weights differ much, while a heavy row is no more precise than a light one.

    Weighted least squares assumes that it is, and would then claim far too much.
    """
    overall = frame.data.weighting.design_effect
    if overall == 1 or (
        overall <= _HARMLESS and _worst_design_effect(frame) <= _HARMLESS_TO_A_TERM
    ):
        return False
    if frame.data.target.classes:
        return True
    encode, family, coefficients = frame.encoder(), optimum.problem.family, optimum.coefficients

    def sums(batch: Batch) -> Floats:
        chunk, weight = encode(batch), batch.weight_of_one
        mean = family.link.inverse(chunk.scores(coefficients)[:, 0], ARRAYS)
        squares = family.pearson(chunk.y, mean) ** 2
        return np.asarray(
            np.array([squares, squares * weight, np.log(weight)]) @ (batch.weight / weight)
        )

    plain, weighted, log_weight = frame.data.among(frame.among).reduce(sums) / frame.observations
    # The likelihood of equal variances, against that of variances of 1 / weight.
    return bool(plain * np.exp(log_weight) < weighted)


def _worst_design_effect(frame: ModelFrame) -> float:
    """Of one term's slope. It is large where the weights follow that term, as a stratum's do."""
    plan = frame.plan

    def sums(batch: Batch) -> Floats:
        design = Design.of(plan, batch.cells)
        weights = np.column_stack([batch.weight, batch.weight * batch.weight_of_one])
        return np.array(
            [design.transposed_times(weights), design.squared().transposed_times(weights)]
        )

    plain, squares = frame.data.among(frame.among).reduce(sums)
    mean = plain[:, :1] / plain[0, 0]
    scatter, heavier = (squares - 2 * mean * plain + mean**2 * plain[0])[1:].T
    is_sizeable = (np.arange(plan.width) < plan.dense_width) | (scatter >= _FEWEST_ROWS)
    counts = is_sizeable & (scatter > 1e-9 * squares[1:, 0])
    return float((heavier[counts] / scatter[counts]).max(initial=1))


def _clusters(frame: ModelFrame) -> tuple[Ints, int]:
    """Each row's cluster, counted from 0. A row without one is alone in its own."""
    ranks, name = frame.data.clusters, frame.data.settings.cluster
    assert ranks is not None
    if len(np.unique(ranks[frame.among & (ranks >= 0)])) < 2:
        detail = f"'cluster' needs two clusters or more, and '{name}' has fewer."
        raise InputError("invalid_setting", detail, name)
    own = np.where(ranks < 0, len(ranks) + np.arange(len(ranks)), ranks)
    distinct = np.unique(own[frame.among])
    return np.searchsorted(distinct, own), len(distinct)


def _summed(groups: Ints, values: Floats) -> tuple[Ints, Floats]:
    distinct, which = np.unique(groups, return_inverse=True)
    members = sparse.csr_array((np.ones(len(which)), (which, np.arange(len(which)))))
    return distinct, members @ values
