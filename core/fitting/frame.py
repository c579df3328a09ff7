"""Some training rows, with the plan learned from them alone: what a model is fitted to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from core.base import Bools, Floats, Ints, Notice
from core.design.matrix import Chunk, Design
from core.execution.passes import Chunks
from core.families.links import transformed
from core.fitting.data import Batch, TrainingData
from core.settings import ColumnSettings
from core.terms import census
from core.terms.labelling import Labeller
from core.terms.learning import learn_plan
from core.terms.levels import Levels, Slopes
from core.terms.parts import Part
from core.terms.plan import AnyTerm, Plan
from core.terms.spellings import Rivals

_SAMPLE_FOR_KNOTS = 200_000


@dataclass(frozen=True)
class ModelFrame:
    data: TrainingData
    among: Bools
    rows: int
    plan: Plan
    notices: list[Notice]
    class_weights: Floats | None

    @classmethod
    def of(cls, data: TrainingData, among: Bools) -> Self:
        batches, rows = data.among(among), int(among.sum())
        counts, lightest = _census(data, among, data.parts), _lightest(data, among)
        rivals = Rivals.of(data.features, counts, data.settings, len(data.target.classes))
        sums = None
        if rivals.open:
            sums = batches.reduce(lambda batch: rivals.sums(batch.cells, batch.y, batch.counts))
        plan, notices = learn_plan(
            data.features, data.exposure, counts, data.settings, lightest, rivals.cased(sums)
        )
        if not data.settings.penalised:  # A penalty settles a slope that no rows do.
            plan = plan.with_terms(_anchored(term, batches) for term in plan.terms)
        class_weights = None
        if data.settings.class_weight:
            totals = class_totals(batches, len(data.target.classes))
            even = totals.sum() / np.count_nonzero(totals)
            class_weights = even / np.where(totals > 0, totals, even)
        return cls(data, among, rows, plan, notices, class_weights)

    def with_exact_values_of(self, names: list[str]) -> tuple[Self, list[Levels]]:
        """With these numbers read as levels too, and a term of each one's values that recur."""
        batches = self.data.batches.map(lambda batch: batch.with_exact_values_of(names))
        data = replace(self.data, batches=batches)
        parts = {Part(column=name, view="level"): ColumnSettings() for name in names}
        counts, lightest = _census(data, self.among, parts), _lightest(data, self.among)
        terms = map(Labeller(counts, data.settings, lightest, {}).recurring, parts)
        return replace(self, data=data), [*filter(None, terms)]

    @cached_property
    def observations(self) -> int:
        """The rows, each as often as its count says."""
        if self.data.settings.counts is None:
            return self.rows
        return self.data.among(self.among).reduce(lambda batch: batch.observations)

    @property
    def estimates_dispersion(self) -> bool:
        """Relative weights say nothing of the variance's scale, so even Poisson's is unknown."""
        target, weights_vary = self.data.target, self.data.weighting.design_effect > 1
        is_unknown = weights_vary or self.data.settings.type == "additive"
        return target.family.has_dispersion or (is_unknown and not target.classes)

    def chunks(self, fold_of_row: Ints | None = None) -> Chunks[Chunk]:
        return self.data.among(self.among).map(self.encoder(fold_of_row))

    def chunks_by_fold(self, fold_of_row: Ints) -> Chunks[Chunk]:
        """No chunk holds rows of two folds."""
        encode = self.encoder(fold_of_row)

        def gather(batches: Iterator[Batch], fold: int) -> Chunk:
            return Chunk.joined(
                [encode(one.where(fold_of_row[one.rows] == fold)) for one in batches]
            )

        return self.data.batches.regrouped(np.unique(fold_of_row[self.among]).tolist(), gather)

    def encoder(self, fold_of_row: Ints | None = None) -> Callable[[Batch], Chunk]:
        plan, transform, by_class = self.plan, self.data.target.transform, self.class_weights

        def encode(batch: Batch) -> Chunk:
            rows = batch.rows
            return Chunk(
                Design.of(plan, batch.cells),
                transformed(batch.y, transform),
                batch.weighed_by(by_class),
                np.zeros(len(rows), np.int8) if fold_of_row is None else fold_of_row[rows],
                plan.offset(batch.cells),
            )

        return encode


def _census(data: TrainingData, among: Bools, parts: dict[Part, ColumnSettings]) -> census.Census:
    stride = -(-int(among.sum()) // _SAMPLE_FOR_KNOTS)
    return data.among(among).reduce(
        lambda batch: census.count(batch.cells, batch.weight, parts, batch.rows % stride == 0),
        census.merge,
    )


def _lightest(data: TrainingData, among: Bools) -> float:
    if data.settings.weights is None:
        return 1.0
    return float(data.among(among).reduce(lambda b: b.weight_of_one.min(initial=np.inf), min))


def _anchored(term: AnyTerm, batches: Chunks[Batch]) -> AnyTerm:
    if not isinstance(term, Slopes):
        return term
    return term.with_anchors(batches.reduce(lambda batch: term.extents(batch.cells), np.minimum))


def class_totals(batches: Chunks[Batch], classes: int) -> Floats:
    totals = batches.reduce(
        lambda batch: np.bincount(batch.y.astype(np.intp), batch.weight, classes)
    )
    return totals.astype(float)
