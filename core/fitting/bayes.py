"""Naive Bayes: Gaussian for numbers, categorical for levels, multinomial for words."""

from dataclasses import dataclass

import numpy as np

from core.artifact.record import Convergence, Findings
from core.base import Floats, Notice
from core.design.matrix import Chunk, Design
from core.design.moments import Moments
from core.errors import TrainingError
from core.execution.passes import Chunks, add_each
from core.fitting.data import Batch
from core.fitting.frame import ModelFrame
from core.scoring.predictor import Bayes, Predictor
from core.settings import Settings
from core.terms.plan import AnyTerm

_VARIANCE_FLOOR = 1e-9  # Of the column's own variance, so that no column's scale affects another.


@dataclass(frozen=True)
class BayesFit:
    frame: ModelFrame
    predictor: Predictor
    notices: list[Notice]

    @property
    def settings(self) -> Settings:
        return self.frame.data.settings

    def describe(self) -> tuple[Predictor, Findings]:
        convergence = Convergence(method="counting", converged=True, iterations=0, cost=[])
        parameters = self.frame.plan.width * len(self.predictor.target.classes)
        return self.predictor, Findings(convergence=convergence, parameters=parameters)


def fit_bayes(frame: ModelFrame) -> BayesFit:
    data, plan = frame.data, frame.plan
    by_class = class_moments(frame.chunks(), len(data.target.classes))
    whole, dense = sum(by_class[1:], by_class[0]), plan.dense_width
    if not np.isfinite(whole.scatter).all():
        raise TrainingError("overflow", "Some numbers are too large to square. Rescale them.")
    weights = np.array([moments.weight for moments in by_class])
    means, variances = _bell_curves(by_class, dense)
    incomplete = {given.column.name for given in plan.inputs if given.had_missing}
    for name, (term, span) in plan.curves.items():
        if name in incomplete:
            means[span], variances[span] = _bell_curves(_where_known(frame, term), 1)
    rows = weights * max(1, frame.rows / whole.weight)  # Smoothing would swamp tiny weights.
    counts = np.column_stack([moments.mean[:-1] for moments in by_class]) * rows
    counts += data.settings.smoothing or 1.0
    logs = [
        np.log(counts[span] / counts[span].sum(axis=0))
        for term, span in plan.spans()
        if not term.is_dense
    ]
    parameters = Bayes(
        log_priors=np.log(np.maximum(weights / whole.weight, 1e-300)),
        means=means,
        variances=variances,
        log_probabilities=np.vstack([np.empty((0, len(weights))), *logs]),
    )
    return BayesFit(frame, Predictor(plan=plan, target=data.target, parameters=parameters), [])


def _bell_curves(by_class: list[Moments], terms: int) -> tuple[Floats, Floats]:
    """The means and the variances of the first terms, each of shape (terms, classes)."""
    whole = sum(by_class[1:], by_class[0])
    # A fold may lack a class, and a constant tells no class from another.
    known = [moments if moments.weight else whole for moments in by_class]
    spread = whole.variance[:terms, None]
    means = np.column_stack([moments.mean[:terms] for moments in known])
    variances = np.column_stack([moments.variance[:terms] for moments in known])
    return (
        np.where(spread > 0, means, whole.mean[:terms, None]),
        np.where(spread > 0, np.maximum(variances, _VARIANCE_FLOOR * spread), 1.0),
    )


def _where_known(frame: ModelFrame, number: AnyTerm) -> list[Moments]:
    """A missing value filled with the mean would pass for a value that its class never has."""
    alone = frame.plan.with_terms([number])

    def known_rows(batch: Batch) -> Chunk:
        chunk = Chunk(Design.of(alone, batch.cells), batch.y, batch.weight, batch.rows)
        return chunk.take(np.flatnonzero(~np.isnan(batch.cells.parts[number.parts[0]])))

    data = frame.data
    return class_moments(data.among(frame.among).map(known_rows), len(data.target.classes))


def class_moments(chunks: Chunks[Chunk], classes: int) -> list[Moments]:
    def of_chunk(chunk: Chunk) -> tuple[Moments, ...]:
        members = (np.flatnonzero(chunk.y == k) for k in range(classes))
        return tuple(Moments.of(chunk.take(rows), full=False) for rows in members)

    return list(chunks.reduce(of_chunk, add_each))
