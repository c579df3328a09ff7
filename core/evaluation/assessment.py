"""A stored model's metrics at any beta and threshold, and its metrics on new rows."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl

from core.artifact.model import Model
from core.artifact.results import ClassificationStats, Outcome, RegressionStats, outcome_of
from core.errors import Fault, InputError
from core.evaluation.curves import curves_of, threshold_table
from core.evaluation.figures import Assessment, FitVerdict, Metrics
from core.evaluation.metrics import metrics_of, regression_metrics
from core.evaluation.verdict import Remedies, judge, judge_rates
from core.scoring.inputs import MOST_FAULTS, refusal
from core.scoring.scorer import Scorer
from core.tables.columns import Column
from core.tables.values import read_series, value_reader


def assess(model: Model, beta: float = 1, threshold: float | None = None) -> Assessment:
    results, target, cut = model.results, model.predictor.target, _threshold(model, threshold)
    train = metrics_of(results.train, target, beta, cut)
    if isinstance(results.train, RegressionStats) and target.family.is_quadratic:
        centred = bool(model.record.settings.intercept)
        train = regression_metrics(results.train, model.record.findings.parameters, centred)
    validation = metrics_of(results.validation, target, beta, cut) if results.validation else None
    honest = results.validation or results.train
    tallies = honest.tallies if isinstance(honest, ClassificationStats) else ()

    return Assessment(
        train=train,
        validation=validation,
        baseline=metrics_of(results.baseline, target, beta, cut),
        fit=fit_verdict(model),
        spread=results.spread,
        worst_rows=results.worst_rows,
        curves=[*map(curves_of, tallies, target.classes[-len(tallies) :])],
        thresholds=threshold_table(honest, beta)
        if isinstance(honest, ClassificationStats) and len(tallies) == 1
        else [],
    )


def evaluate(
    model: Model, frames: Iterable[pl.DataFrame], beta: float = 1, threshold: float | None = None
) -> Metrics:
    """Rows without a target are left out. The model's weights apply where the rows have them."""
    cut, target = _threshold(model, threshold), model.predictor.target
    outcomes = _outcomes(model, frames)
    first = next(outcomes, None)
    if first is None:
        name = target.column.name
        raise InputError("no_rows", f"No row has a value for the target, '{name}'.", name)
    return metrics_of(reduce(operator.add, outcomes, first), target, beta, cut)


def evaluate_records(
    model: Model, rows: Sequence[Any], beta: float = 1, threshold: float | None = None
) -> Metrics:
    scorer = Scorer(model.predictor)
    readings = [scorer.inputs.read_record(n, row, strict=False) for n, row in enumerate(rows)]
    faults = [fault for *_, wrong in readings for fault in wrong]
    if faults:
        raise refusal(faults)
    records = [values for values, *_ in readings]
    labelled = [model.predictor.target.column]
    if (weights := _weights_column(model)) and any(weights.name in row for row in rows):
        labelled.append(weights)
    for column in labelled:
        read = value_reader(column)
        for number, (row, values) in enumerate(zip(rows, records, strict=True)):
            try:
                values[column.name] = read(row[scorer.inputs.key_for(column.name, row)])
            except ValueError as error:
                raise refusal([Fault(number, column.name, f"'{column.name}': {error}")]) from None
    frames = [pl.DataFrame(records, infer_schema_length=None)] if rows else []
    return evaluate(model, frames, beta, threshold)


def fit_verdict(model: Model) -> FitVerdict:
    """It judges the model, and so does not move with the threshold."""
    results = model.results
    match results.train, results.validation, results.baseline:
        case (
            RegressionStats() as train,
            RegressionStats() as held_out,
            RegressionStats() as guess,
        ) if train.deviances:
            return judge_rates(train, held_out, guess, Remedies.of(model.record))
    at_even_odds = partial(metrics_of, target=model.predictor.target, beta=1, threshold=0.5)
    validation = at_even_odds(results.validation) if results.validation else None
    return judge(
        at_even_odds(results.train),
        validation,
        at_even_odds(results.baseline),
        Remedies.of(model.record),
    )


def _threshold(model: Model, asked: float | None) -> float:
    if asked is not None and len(model.predictor.target.classes) != 2:
        detail = "'threshold' applies to a model of two classes. Leave it out."
        raise InputError("invalid_setting", detail)
    return model.predictor.threshold if asked is None else asked


def _weights_column(model: Model) -> Column | None:
    name = model.record.settings.weights
    return None if name is None else Column(name=name, type="number")


def _outcomes(model: Model, frames: Iterable[pl.DataFrame]) -> Iterator[Outcome]:
    scorer, target, weights = (
        Scorer(model.predictor),
        model.predictor.target,
        _weights_column(model),
    )
    name, first_row = target.column.name, 0
    for frame in frames:
        columns = frame.to_dict()
        raw = scorer.inputs.series_for(name, columns)
        labels, unreadable = read_series(target.column, raw)
        y, weight = target.encode(labels), np.ones(len(frame))
        wrong = unreadable.to_numpy() | (np.isnan(y) & labels.is_not_null().to_numpy())
        _refuse(
            wrong | target.family.outside(y),
            raw.alias(name),
            first_row,
            f"is not {target.family.domain}",
        )
        if weights and weights.name in columns:
            weight = read_series(weights, columns[weights.name].alias(""))[0].to_numpy()
            _refuse(~(weight >= 0) & ~np.isnan(y), columns[weights.name], first_row, "is no weight")
        scored, known = scorer.score_frame(frame, first_row=first_row), ~np.isnan(y) & (weight > 0)
        if known.any():
            offset = model.predictor.plan.offset(scored.reading.cells)
            offset = None if offset is None else offset[known]
            yield outcome_of(
                y[known], scored.predicted[known], weight[known], target.family, offset
            )
        first_row += len(frame)


def _refuse(wrong: np.ndarray, cells: pl.Series, first_row: int, reason: str) -> None:
    faults = [
        Fault(first_row + row, cells.name, f"Column '{cells.name}': '{cells[row]}' {reason}.")
        for row in np.flatnonzero(wrong)[:MOST_FAULTS].tolist()
    ]
    if faults:
        raise refusal(faults)
