"""A stored model's metrics at any beta and threshold."""

from functools import partial

from core.artifact.model import Model
from core.artifact.results import ClassificationStats, RegressionStats
from core.errors import InputError
from core.evaluation.curves import curves_of, threshold_table
from core.evaluation.figures import Assessment, FitVerdict, Headline
from core.evaluation.metrics import metrics_of, regression_metrics
from core.evaluation.verdict import Remedies, doubted, judge, judge_rates


def assess(model: Model, beta: float = 1, threshold: float | None = None) -> Assessment:
    results, target, cut = model.results, model.predictor.target, cut_of(model, threshold)
    train = metrics_of(results.train, target, beta, cut)
    if isinstance(results.train, RegressionStats) and target.family.is_quadratic:
        centred = model.record.settings.intercept is not False
        train = regression_metrics(results.train, model.record.findings.parameters, centred)
    validation = metrics_of(results.validation, target, beta, cut) if results.validation else None
    honest = results.validation or results.train
    tallies = honest.tallies if isinstance(honest, ClassificationStats) else ()

    return Assessment(
        train=train,
        validation=validation,
        baseline=metrics_of(results.baseline, target, beta, cut),
        headline=headline(model),
        fit=fit_verdict(model),
        spread=results.spread,
        worst_rows=results.worst_rows,
        curves=[*map(curves_of, tallies, target.classes[-len(tallies) :])],
        thresholds=threshold_table(honest, beta)
        if isinstance(honest, ClassificationStats) and len(tallies) == 1
        else [],
    )


def fit_verdict(model: Model) -> FitVerdict:
    """It judges the model, and so does not move with the threshold."""
    return doubted(_by_the_scores(model), doubt_about(model))


def doubt_about(model: Model) -> str | None:
    """Why its held-out figures cannot be believed."""
    doubt = model.results.doubt
    for check in model.audit.diagnostics.checks:
        if check.name == "leakage" and check.verdict == "fail":
            doubt = f"'{check.columns[0]}' gives the target away. See `leakage`."
        elif check.verdict == "fail" and "cluster" in check.settings:
            doubt = (
                doubt or f"the rows of one '{check.columns[0]}' go together. Name it as 'cluster'."
            )
    return doubt


def headline(model: Model) -> Headline | None:
    results, target = model.results, model.predictor.target
    if results.validation is None:
        return None
    metric = "r2" if target.family.is_quadratic else "d2"
    if target.classes:
        metric = "roc_auc" if len(target.classes) == 2 else "accuracy"
    value = getattr(metrics_of(results.validation, target, beta=1, threshold=0.5), metric)
    if value is None:
        return None
    return Headline(metric=metric, value=value, interval=results.intervals.get(metric))


def _by_the_scores(model: Model) -> FitVerdict:
    results, remedies = model.results, Remedies.of(model.record)
    match results.train, results.validation, results.baseline:
        case (
            RegressionStats() as train,
            RegressionStats() as held_out,
            RegressionStats() as guess,
        ) if train.deviances:
            return judge_rates(train, held_out, guess, remedies, results.intervals)
    at_even_odds = partial(metrics_of, target=model.predictor.target, beta=1, threshold=0.5)
    validation = at_even_odds(results.validation) if results.validation else None
    seen, guessed = at_even_odds(results.train), at_even_odds(results.baseline)
    return judge(seen, validation, guessed, remedies, results.intervals)


def cut_of(model: Model, asked: float | None) -> float:
    if asked is not None and len(model.predictor.target.classes) != 2:
        detail = "'threshold' applies to a model of two classes. Leave it out."
        raise InputError("invalid_setting", detail)
    return model.predictor.threshold if asked is None else asked
