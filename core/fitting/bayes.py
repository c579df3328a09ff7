"""Naive Bayes: Gaussian for numbers, categorical for levels, multinomial for words."""

from dataclasses import dataclass

import numpy as np

from core.artifact.record import Convergence, Findings
from core.base import Notice
from core.design.matrix import Chunk, Design
from core.design.moments import Moments
from core.errors import TrainingError
from core.execution.passes import Chunks, add_each
from core.fitting.bell_curves import bell_curves
from core.fitting.data import Batch
from core.fitting.frame import ModelFrame
from core.scoring.predictor import Bayes, Predictor
from core.settings import Settings
from core.terms.plan import AnyTerm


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
    chunks, classes = frame.chunks(), len(data.target.classes)
    by_class = class_moments(chunks, classes)
    whole, dense = sum(by_class[1:], by_class[0]), plan.dense_width
    if not np.isfinite(whole.scatter).all():
        raise TrainingError("overflow", "Some numbers are too large to square. Rescale them.")
    weights = np.array([moments.weight for moments in by_class])
    means, variances = bell_curves(chunks, by_class, dense)
    incomplete = {given.column.name for given in plan.inputs if given.had_missing}
    for name, (term, span) in plan.curves.items():
        if name in incomplete:
            known = _where_known(frame, term)
            moments = class_moments(known, classes)
            means[span], variances[span] = bell_curves(known, moments, 1)
    counts = np.column_stack([moments.mean[:-1] for moments in by_class]) * weights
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


def _where_known(frame: ModelFrame, number: AnyTerm) -> Chunks[Chunk]:
    """A missing value filled with the mean would pass for a value that its class never has."""
    alone = frame.plan.with_terms([number])

    def known_rows(batch: Batch) -> Chunk:
        chunk = Chunk(Design.of(alone, batch.cells), batch.y, batch.weight, batch.rows)
        return chunk.take(np.flatnonzero(~np.isnan(batch.cells.parts[number.parts[0]])))

    return frame.data.among(frame.among).map(known_rows)


def class_moments(chunks: Chunks[Chunk], classes: int) -> list[Moments]:
    def of_chunk(chunk: Chunk) -> tuple[Moments, ...]:
        members = (np.flatnonzero(chunk.y == k) for k in range(classes))
        return tuple(Moments.of(chunk.take(rows), full=False) for rows in members)

    return list(chunks.reduce(of_chunk, add_each))
