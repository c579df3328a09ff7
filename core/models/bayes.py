"""Naive Bayes in one pass: Gaussian for numbers, categorical for levels, multinomial for words."""

from dataclasses import dataclass

import numpy as np

from core.data import Notice
from core.design import Chunk
from core.errors import TrainingError
from core.features.plan import DENSE
from core.models.lesson import Lesson
from core.models.predictor import Bayes, Predictor
from core.models.record import Convergence, Findings
from core.moments import Moments
from core.passes import Chunks, add_each

_VARIANCE_FLOOR = 1e-9  # Of the column's own variance, so that no column's scale affects another.


@dataclass(frozen=True)
class BayesFit:
    lesson: Lesson
    predictor: Predictor
    notices: list[Notice]

    @property
    def resolved(self) -> dict[str, object]:
        return {}

    def describe(self) -> tuple[Predictor, Findings]:
        convergence = Convergence(method="counting", converged=True, iterations=0, cost=[])
        parameters = self.lesson.plan.width * len(self.predictor.target.classes)
        return self.predictor, Findings(convergence=convergence, parameters=parameters)


def fit_bayes(lesson: Lesson) -> BayesFit:
    examples, plan = lesson.examples, lesson.plan
    by_class = class_moments(lesson.chunks(), len(examples.target.classes))
    whole, dense = sum(by_class[1:], by_class[0]), plan.dense_width
    if not np.isfinite(whole.scatter).all():
        raise TrainingError("overflow", "Some numbers are too large to square. Rescale them.")
    weights = np.array([moments.weight for moments in by_class])
    # A twin may lack a class, and a constant tells no class from another.
    known = [moments if moments.weight else whole for moments in by_class]
    spread = whole.variance[:dense, None]
    means = np.column_stack([moments.mean[:-1] for moments in known])
    variances = np.column_stack([moments.variance[:dense] for moments in known])
    counts = means * weights + (examples.settings.smoothing or 1.0)
    logs = [
        np.log(counts[span] / counts[span].sum(axis=0))
        for encoder, span in plan.spans()
        if not isinstance(encoder, DENSE)
    ]
    parameters = Bayes(
        log_priors=np.log(np.maximum(weights / whole.weight, 1e-300)),
        means=np.where(spread > 0, means[:dense], whole.mean[:dense, None]),
        variances=np.where(spread > 0, np.maximum(variances, _VARIANCE_FLOOR * spread), 1.0),
        log_probabilities=np.vstack([np.empty((0, len(weights))), *logs]),
    )
    return BayesFit(lesson, Predictor(plan=plan, target=examples.target, parameters=parameters), [])


def class_moments(chunks: Chunks[Chunk], classes: int) -> list[Moments]:
    def of_chunk(chunk: Chunk) -> tuple[Moments, ...]:
        members = (np.flatnonzero(chunk.y == k) for k in range(classes))
        return tuple(Moments.of(chunk.take(rows), full=False) for rows in members)

    return list(chunks.reduce(of_chunk, add_each))
