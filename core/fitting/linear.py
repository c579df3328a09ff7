"""From a lesson to a fitted linear model."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from core.artifact.record import Findings
from core.base import Floats, Notice
from core.design.matrix import Chunk
from core.errors import TrainingError
from core.execution.passes import Chunks, Runner
from core.fitting import tuning
from core.fitting.descending import descend
from core.fitting.frame import ModelFrame
from core.fitting.inference import infer, unit_effects
from core.fitting.optimum import Optimum
from core.fitting.penalised import path_of, penalised
from core.fitting.unpenalised import unpenalised
from core.scoring.predictor import Linear, Predictor
from core.solvers.losses import loss_for
from core.solvers.problem import Problem
from core.solvers.shape import Shape
from core.terms.levels import Slopes
from core.terms.plan import DENSE

_MOST_UNPENALISED = 8_000  # Coefficients. Time grows with their cube.


@dataclass(frozen=True)
class LinearFit:
    frame: ModelFrame
    optimum: Optimum

    @property
    def notices(self) -> list[Notice]:
        return list(self.optimum.notices)

    @property
    def resolved(self) -> dict[str, object]:
        """The settings that were left for fitting to decide."""
        tuned = {"lambda": self.optimum.strength} if self.frame.data.settings.penalised else {}
        return {**tuned, **(self.optimum.descent or {})}

    @cached_property
    def parameters(self) -> Linear:
        return Linear(
            coefficients=self.optimum.coefficients,
            means=self._average_row(),
            smearing=self._smearing() if self.frame.data.target.transform else 0.0,
        )

    @property
    def predictor(self) -> Predictor:
        return self._predictor(self.parameters)

    def describe(self) -> tuple[Predictor, Findings]:
        """The further work that only the served model needs."""
        optimum, problem, plan = self.optimum, self.optimum.problem, self.frame.plan
        if not problem.settings.penalised:
            findings, uncertainty = infer(self.frame, optimum)
            return self._predictor(
                self.parameters.model_copy(update={"uncertainty": uncertainty})
            ), findings
        effects, classes = (
            unit_effects(problem.moments, problem.loss),
            self.frame.data.target.names,
        )
        labels = [f"{name}: " for name in classes] if len(classes) > 2 else [""]
        names = [label + term.name for label in labels for term in plan.terms]
        return self.predictor, Findings(
            convergence=optimum.convergence,
            parameters=np.count_nonzero(optimum.coefficients),
            unit_effects=effects,
            path=path_of(optimum, names, effects),
        )

    def _predictor(self, parameters: Linear) -> Predictor:
        frame = self.frame
        return Predictor(plan=frame.plan, target=frame.data.target, parameters=parameters)

    def _average_row(self) -> Floats:
        problem, by_class = self.optimum.problem, self.frame.class_weights
        if by_class is None:
            return problem.moments.mean[:-1]

        def sums(chunk: Chunk) -> Floats:
            own_weight = chunk.weight / by_class[chunk.y.astype(np.intp)]
            return chunk.design.transposed_times(own_weight[:, None])[:, 0]

        totals = problem.chunks.reduce(sums)
        return np.asarray(totals[1:] / totals[0])

    def _smearing(self) -> float:
        """Duan's estimate: the log of the mean of exp(residual)."""
        problem, coefficients = self.optimum.problem, self.optimum.coefficients

        def log_sum(chunk: Chunk) -> float:
            residuals = chunk.y - chunk.design.times(coefficients)[:, 0]
            return float(np.logaddexp.reduce(residuals + np.log(chunk.weight)))

        return float(problem.chunks.reduce(log_sum, np.logaddexp) - np.log(problem.moments.weight))


def fit_linear(frame: ModelFrame, runner: Runner) -> LinearFit:
    data, plan, settings = frame.data, frame.plan, frame.data.settings
    _refuse_what_cannot_fit(frame, runner.memory)
    tunes = settings.lambda_ == "auto" and plan.width > 0
    split = data.splitter.for_tuning(frame.among) if tunes else None
    chunks = frame.chunks(split.fold_of_row if split else None)
    problem = problem_of(frame, chunks if _is_solved_from_moments(frame) else chunks.keep())

    if not settings.penalised:
        optimum = unpenalised(problem, plan)
    elif split and split.folds:
        progress = runner.between(0, 0.3 if settings.descends else 1).progress
        curve = tuning.cross_validate(problem, split.folds, partial(progress, "choosing lambda"))
        optimum = penalised(problem, tuning.choose(curve, settings.lambda_rule), curve)
    else:
        # With no terms or no folds, there is nothing to choose λ by.
        optimum = penalised(
            problem, settings.lambda_ if isinstance(settings.lambda_, float) else 1.0
        )
    return LinearFit(
        frame, descend(optimum, runner.between(0.3, 1)) if settings.descends else optimum
    )


def problem_of(frame: ModelFrame, chunks: Chunks[Chunk]) -> Problem:
    loss = loss_for(len(frame.data.target.classes))
    return Problem.pose(chunks, _shape(frame), loss, frame.data.settings)


def _shape(frame: ModelFrame) -> Shape:
    plan, data = frame.plan, frame.data
    outputs = loss_for(len(data.target.classes)).outputs
    is_numeric = [isinstance(encoder, (*DENSE, Slopes)) for encoder in plan.encoders]
    numeric_terms = np.repeat(is_numeric, plan.widths).astype(bool)
    return Shape(frame.rows, plan.dense_width, numeric_terms, outputs, data.settings.penalised)


def _is_solved_from_moments(frame: ModelFrame) -> bool:
    """Then the solver reads the chunks once, and they are not worth keeping."""
    settings = frame.data.settings
    is_exact_regression = not (settings.classifies or settings.descends)
    return settings.penalised and is_exact_regression and not _shape(frame).is_wide


def _refuse_what_cannot_fit(frame: ModelFrame, memory: int) -> None:
    plan, penalised = frame.plan, frame.data.settings.penalised
    unknowns = plan.width * loss_for(len(frame.data.target.classes)).outputs
    needed = 8 * unknowns * (200 if penalised else 12 * unknowns)
    if needed > memory or (not penalised and unknowns > _MOST_UNPENALISED):
        widest = plan.encoders[int(np.argmax(plan.widths))].parts[0].column
        advice = "" if penalised else "Use a penalised model, such as 'ridge', which stays sparse. "
        limit = "" if penalised else f" and {_MOST_UNPENALISED:,} coefficients"
        raise TrainingError(
            "out_of_memory",
            f"Fitting {unknowns:,} coefficients would take about {needed / 2**20:,.0f} MB, and "
            f"the limit is {memory / 2**20:,.0f} MB{limit}. {advice}Most terms come from "
            f"'{widest}': exclude it, or lower its 'max_levels'.",
            widest,
        )
