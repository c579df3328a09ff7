"""From a model frame to a fitted linear model."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from core.artifact.record import Findings
from core.base import Floats, Notice
from core.design.matrix import Chunk
from core.design.tabulated import Rows
from core.errors import TrainingError
from core.execution.passes import Chunks, Runner
from core.fitting import tuning
from core.fitting.descending import descend
from core.fitting.frame import ModelFrame
from core.fitting.inference import infer, unit_effects
from core.fitting.layout import chunks_for, shape_of
from core.fitting.optimum import Optimum
from core.fitting.penalised import path_of, penalised
from core.fitting.sandwich import are_sampling_weights
from core.fitting.unpenalised import unpenalised
from core.scoring.predictor import Linear, Predictor
from core.settings import DESCENT_SETTINGS, Settings
from core.solvers.problem import Problem, fold_moments

_MOST_UNPENALISED = 8_000  # Coefficients. Time grows with their cube.


@dataclass(frozen=True)
class LinearFit:
    frame: ModelFrame
    optimum: Optimum

    @property
    def notices(self) -> list[Notice]:
        if not self._has_sampling_weights:
            return list(self.optimum.notices)
        name = self.frame.data.settings.weights
        message = (
            f"Rows with more '{name}' are no more precise than others, as with a survey's weights, "
            "so the standard errors and tests are robust ones. If it says how often a row "
            "occurred, give it as 'counts'."
        )
        return [
            *self.optimum.notices,
            Notice(code="sampling_weights", column=name, message=message),
        ]

    @cached_property
    def _has_sampling_weights(self) -> bool:
        is_tested = not self.frame.data.settings.penalised
        return is_tested and are_sampling_weights(self.frame, self.optimum)

    @property
    def settings(self) -> Settings:
        """With those that were left for fitting to decide."""
        asked, regime = self.frame.data.settings, self.optimum.regime
        decided = {"lambda_": self.optimum.strength} if asked.penalised else {}
        if regime:
            decided |= {name: getattr(regime, name) for name in DESCENT_SETTINGS}
        return asked.model_copy(update=decided)

    @cached_property
    def parameters(self) -> Linear:
        coefficients, is_logged = self.optimum.coefficients, self.frame.data.target.transform
        shift = smearing(self.optimum.problem.chunks, coefficients) if is_logged else 0.0
        return Linear(coefficients=coefficients, means=self._average_row(), smearing=shift)

    @property
    def predictor(self) -> Predictor:
        return self._predictor(self.parameters)

    def describe(self) -> tuple[Predictor, Findings]:
        """The further work that only the served model needs."""
        optimum, problem, plan = self.optimum, self.optimum.problem, self.frame.plan
        settings = self.frame.data.settings
        if not settings.penalised:
            findings, uncertainty = infer(self.frame, optimum, self._has_sampling_weights)
            parameters = self.parameters.model_copy(update={"uncertainty": uncertainty})
            return self._predictor(parameters), findings
        effects, classes = (
            unit_effects(problem.moments, problem.family),
            self.frame.data.target.names,
        )
        labels = [f"{name}: " for name in classes] if len(classes) > 2 else [""]
        names = [label + one.name for label in labels for one in plan.regressors]
        return self.predictor, Findings(
            convergence=optimum.convergence,
            parameters=np.count_nonzero(optimum.coefficients),
            unit_effects=effects,
            path=path_of(optimum, names, effects, settings.lambda_rule or "best"),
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


def smearing(chunks: Chunks[Chunk] | Chunks[Rows], coefficients: Floats) -> float:
    """Duan's estimate (1983): the log of the mean of exp(residual)."""

    def log_sums(chunk: Chunk | Rows) -> Floats:
        residuals = chunk.y - chunk.scores(coefficients)[:, 0]
        with np.errstate(divide="ignore"):
            log_weight = np.log(chunk.weight)
            return np.array(
                [np.logaddexp.reduce(residuals + log_weight), np.log(chunk.weight.sum())]
            )

    total, weight = np.logaddexp.reduce([*chunks.map(log_sums)])
    return float(total - weight)


def fit_linear(frame: ModelFrame, runner: Runner) -> LinearFit:
    data, plan, settings = frame.data, frame.plan, frame.data.settings
    _refuse_what_cannot_fit(frame, runner.memory)
    tunes = settings.lambda_ == "auto" and plan.width > 0
    split = data.splitter.for_tuning(frame.among) if tunes else None
    problem = problem_of(frame, chunks_for(frame, split))

    if not settings.penalised:
        optimum = unpenalised(problem, plan)
    elif split and split.folds:
        progress = runner.between(0, 0.3 if settings.descends else 1).progress
        search = tuning.CrossValidation(problem, split.folds)
        curve = search.path(partial(progress, "choosing lambda"))
        optimum = penalised(problem, tuning.choose(curve, settings.lambda_rule), curve)
    else:
        # With no terms or no folds, there is nothing to choose λ by.
        optimum = penalised(
            problem, settings.lambda_ if isinstance(settings.lambda_, float) else 1.0
        )
    if settings.descends:
        if split:  # A sweep must not meet one fold's times or groups after another's.
            optimum = replace(optimum, problem=replace(problem, chunks=frame.chunks().keep()))
        optimum = descend(optimum, settings, runner.between(0.3, 1))
    return LinearFit(frame, optimum)


def problem_of(frame: ModelFrame, chunks: Chunks[Chunk]) -> Problem:
    plan, settings, family = frame.plan, frame.data.settings, frame.data.target.family
    shape = shape_of(frame)
    folds = fold_moments(chunks, shape, family, tunes=settings.lambda_ == "auto")
    deviations = np.sqrt(folds.whole.variance)
    deviations = np.where((deviations > 0) & bool(settings.standardize), deviations, 1.0)
    scales = [term.penalty_scales(deviations[span]) for term, span in plan.spans()]
    return Problem(
        chunks,
        shape,
        folds,
        family,
        bool(settings.intercept),
        settings.l1_share,
        penalty_scales=np.concatenate([[], *scales]),
        in_use=np.ones(plan.width, dtype=bool),
    )


def _refuse_what_cannot_fit(frame: ModelFrame, memory: int) -> None:
    plan, penalised = frame.plan, frame.data.settings.penalised
    unknowns = plan.width * frame.data.target.family.outputs
    needed = 8 * unknowns * (200 if penalised else 12 * unknowns)
    if needed > memory or (not penalised and unknowns > _MOST_UNPENALISED):
        widest = max(plan.terms, key=lambda term: term.width).columns[0]
        advice = "" if penalised else "Use a penalised model, such as 'ridge', which stays sparse. "
        limit = "" if penalised else f" and {_MOST_UNPENALISED:,} coefficients"
        raise TrainingError(
            "out_of_memory",
            f"Fitting {unknowns:,} coefficients would take about {needed / 2**20:,.0f} MB, and "
            f"the limit is {memory / 2**20:,.0f} MB{limit}. {advice}Most terms come from "
            f"'{widest}': exclude it, or lower its 'max_levels'.",
            widest,
        )
