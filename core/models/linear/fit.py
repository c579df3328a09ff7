"""From a lesson to a fitted linear model."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from core.data import Floats, Notice
from core.design import Chunk
from core.errors import TrainingError
from core.evaluation import tuning
from core.features.levels import Slopes
from core.features.plan import DENSE
from core.models.lesson import Lesson
from core.models.linear.descending import descend
from core.models.linear.inference import infer, unit_effects
from core.models.linear.optimum import Optimum
from core.models.linear.penalised import path_of, penalised
from core.models.linear.unpenalised import unpenalised
from core.models.predictor import Linear, Predictor
from core.models.record import Findings
from core.passes import Chunks, Runner
from core.solvers.losses import loss_for
from core.solvers.problem import Problem
from core.solvers.shape import Shape

_MOST_UNPENALISED = 8_000  # Coefficients. Time grows with their cube.


@dataclass(frozen=True)
class LinearFit:
    lesson: Lesson
    optimum: Optimum

    @property
    def notices(self) -> list[Notice]:
        return list(self.optimum.notices)

    @property
    def resolved(self) -> dict[str, object]:
        """The settings that were left for fitting to decide."""
        tuned = {"lambda": self.optimum.strength} if self.lesson.examples.settings.penalised else {}
        return {**tuned, **(self.optimum.descent or {})}

    @cached_property
    def parameters(self) -> Linear:
        return Linear(
            coefficients=self.optimum.coefficients,
            means=self._average_row(),
            smearing=self._smearing() if self.lesson.examples.target.transform else 0.0,
        )

    @property
    def predictor(self) -> Predictor:
        return self._predictor(self.parameters)

    def describe(self) -> tuple[Predictor, Findings]:
        """The further work that only the served model needs."""
        optimum, problem, plan = self.optimum, self.optimum.problem, self.lesson.plan
        if not problem.settings.penalised:
            findings, uncertainty = infer(self.lesson, optimum)
            return self._predictor(
                self.parameters.model_copy(update={"uncertainty": uncertainty})
            ), findings
        effects, classes = (
            unit_effects(problem.moments, problem.loss),
            self.lesson.examples.target.names,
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
        lesson = self.lesson
        return Predictor(plan=lesson.plan, target=lesson.examples.target, parameters=parameters)

    def _average_row(self) -> Floats:
        problem, by_class = self.optimum.problem, self.lesson.class_weights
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


def fit_linear(lesson: Lesson, runner: Runner) -> LinearFit:
    examples, plan, settings = lesson.examples, lesson.plan, lesson.examples.settings
    _refuse_what_cannot_fit(lesson, runner.memory)
    tunes = settings.lambda_ == "auto" and plan.width > 0
    split = examples.dealer.for_tuning(lesson.among) if tunes else None
    chunks = lesson.chunks(split.fold_of_row if split else None)
    problem = problem_of(lesson, chunks if _is_solved_from_moments(lesson) else chunks.keep())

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
        lesson, descend(optimum, runner.between(0.3, 1)) if settings.descends else optimum
    )


def problem_of(lesson: Lesson, chunks: Chunks[Chunk]) -> Problem:
    loss = loss_for(len(lesson.examples.target.classes))
    return Problem.pose(chunks, _shape(lesson), loss, lesson.examples.settings)


def _shape(lesson: Lesson) -> Shape:
    plan, examples = lesson.plan, lesson.examples
    outputs = loss_for(len(examples.target.classes)).outputs
    is_numeric = [isinstance(encoder, (*DENSE, Slopes)) for encoder in plan.encoders]
    numeric_terms = np.repeat(is_numeric, plan.widths).astype(bool)
    return Shape(lesson.rows, plan.dense_width, numeric_terms, outputs, examples.settings.penalised)


def _is_solved_from_moments(lesson: Lesson) -> bool:
    """Then the solver reads the chunks once, and they are not worth keeping."""
    settings = lesson.examples.settings
    is_exact_regression = not (settings.classifies or settings.descends)
    return settings.penalised and is_exact_regression and not _shape(lesson).is_wide


def _refuse_what_cannot_fit(lesson: Lesson, memory: int) -> None:
    plan, penalised = lesson.plan, lesson.examples.settings.penalised
    unknowns = plan.width * loss_for(len(lesson.examples.target.classes)).outputs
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
