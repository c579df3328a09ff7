"""Whether the parts of a model from outside agree, so that it cannot fail once it is served."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from core.artifact.model import Model
from core.artifact.results import ClassificationStats, Outcome, RegressionStats
from core.audit.drift import drift
from core.evaluation.assessment import assess
from core.scoring.inputs import Field, Inputs
from core.scoring.predictor import Bayes
from core.scoring.scorer import Scorer
from core.terms.learning import parts_of
from core.terms.levels import Levels, Slopes
from core.terms.numeric import FLOORS, Numeric, Product
from core.terms.plan import DENSE, Encoder, Plan
from core.terms.target import Target
from core.terms.tokens import Tokens

_VIEWS = {
    Numeric: ("number", "quantity", "count"),
    Levels: ("level", "gap", "month", "weekday", "hour"),
    Tokens: ("words", "items"),
}


def check_soundness(model: Model, *uses: Callable[[Model], object]) -> None:
    """Raises ValueError, with the reason, if a rule is broken or one of the uses fails."""
    for holds, rule in _rules(model):
        if not holds:
            raise ValueError(rule)
    try:
        with np.errstate(all="ignore"):
            for use in (_rehearse, *uses):
                use(model)
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError("its parts do not fit together, so it could not be served") from error


def _rules(model: Model) -> Iterator[tuple[bool, str]]:
    predictor, record, results = model.predictor, model.record, model.results
    is_bayes = isinstance(predictor.parameters, Bayes)
    yield from _plan_rules(predictor.plan, is_bayes)
    yield from _target_rules(predictor.target)
    classes = len(predictor.target.classes)
    classifies = record.type in ("logistic", "naive_bayes")
    agrees = is_bayes == (record.type == "naive_bayes") and classifies == bool(classes)
    yield agrees, "'type' must agree with the parameters and the classes"
    yield isinstance(record.settings.get("weights"), str | None), "'weights' must name a column"
    for outcome in filter(None, (results.train, results.validation, results.baseline)):
        yield _is_outcome_of(outcome, classes), "the results must be of the model's own classes"
    for name, histogram in model.audit.histograms.items():
        is_sound = histogram.edges.ndim == histogram.counts.ndim == 1 and all(histogram.counts >= 0)
        yield is_sound, f"the histogram of '{name}' must be a list of counts"
    if scatter := model.audit.scatter:
        shapes = {scatter.fitted.shape, scatter.residuals.shape, (scatter.fitted.size,)}
        yield len(shapes) == 1, "the scatter must have one residual for each fitted value"


def _plan_rules(plan: Plan, is_bayes: bool) -> Iterator[tuple[bool, str]]:
    columns = {given.column.name: given.column for given in plan.inputs}
    yield len(columns) == len(plan.inputs), "each input must have a name of its own"
    is_sparse = [not isinstance(encoder, DENSE) for encoder in plan.encoders]
    yield is_sparse == sorted(is_sparse), "encoders of numbers must come first"
    for given in plan.inputs:
        is_measured = parts_of(given.column)[0].view == "number"
        yield is_measured or not given.extent, f"'{given.column.name}' cannot have an extent"
    fields = Inputs(plan).fields
    for encoder in plan.encoders:
        for simple in _simple_encoders(encoder):
            rule = f"an encoder does not suit the column '{simple.part.column}'"
            yield _suits(simple, fields[simple.part.column]), rule
        if is_bayes and isinstance(encoder, DENSE):
            is_plain = isinstance(encoder, Numeric) and encoder == encoder.straight
            yield is_plain, "naive Bayes has no powers, knots or products"


def _suits(encoder: Numeric | Levels | Tokens, field: Field) -> bool:
    part = encoder.part
    views = {*_VIEWS[type(encoder)]} & {own.view for own in parts_of(field.column)}
    if part.view not in views or (part.paired_with is not None and part.view != "level"):
        return False
    if isinstance(encoder, Numeric) and encoder.transform:  # Inputs must be checked before a log.
        is_checked = field.number is not None and part.view == "number"
        return is_checked and field.floor >= FLOORS[encoder.transform]
    return not (isinstance(encoder, Levels) and encoder.pooled and not encoder.labels)


def _simple_encoders(encoder: Encoder) -> list[Numeric | Levels | Tokens]:
    match encoder:
        case Product(left=left, right=right):
            return [left, right]
        case Slopes(number=number, levels=levels):
            return [number, levels]
    return [encoder]


def _target_rules(target: Target) -> Iterator[tuple[bool, str]]:
    kinds = {float if type(label) is int else type(label) for label in target.classes}
    yield len(kinds) <= 1, "the classes must be of one type"
    small = (abs(label) < 2**63 for label in target.classes if type(label) is int)
    yield all(small), "a whole number must fit 64 bits to be a class"
    yield len({*target.names}) == len(target.classes), "no class may occur twice"
    is_measured = parts_of(target.column)[0].view == "number" or target.column.type == "boolean"
    yield not target.transform if target.classes else is_measured, "the target must be a number"


def _is_outcome_of(outcome: Outcome, classes: int) -> bool:
    if not classes:
        return isinstance(outcome, RegressionStats)
    if not isinstance(outcome, ClassificationStats) or outcome.likeliest.shape != (
        classes,
        classes,
    ):
        return False
    return len(outcome.tallies) == (1 if classes == 2 else classes) and all(
        tally.scores.shape == tally.positives.shape == tally.negatives.shape == (tally.scores.size,)
        and min(tally.positives.min(initial=0), tally.negatives.min(initial=0)) >= 0
        for tally in outcome.tallies
    )


def _rehearse(model: Model) -> None:
    """Does once what requests will ask of the model."""
    model.summary.model_dump_json()
    assess(model).model_dump_json()
    gaps = {given.column.name: None for given in model.predictor.plan.inputs}
    Scorer(model.predictor).predict([gaps], explain=True)
    if gaps:
        drift(model, [pl.DataFrame([gaps])])
