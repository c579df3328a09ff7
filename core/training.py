"""The recipe: from a table and settings to a model."""

from typing import Any

from threadpoolctl import ThreadpoolController

from core.artifact.model import Model
from core.artifact.record import Record, Rows
from core.artifact.results import ClassificationStats, Results
from core.audit.auditing import audit
from core.auto.sample import SearchSample
from core.auto.search import Found, as_request, search
from core.auto.start import plain_request
from core.base import Bools, Notice
from core.evaluation.metrics import best_threshold
from core.evaluation.validation import Fit, scheme_for, split_for, validate
from core.execution.passes import Runner
from core.fitting.bayes import fit_bayes
from core.fitting.data import TrainingData
from core.fitting.frame import ModelFrame
from core.fitting.linear import fit_linear
from core.fitting.splits import FEWEST_ROWS
from core.scoring.predictor import Predictor
from core.settings import BestFBeta, Settings, Validation
from core.tables.table import Table

# Passes give each core a chunk of its own, so BLAS must not spread each chunk over all of them.
one_thread_each = ThreadpoolController().wrap(limits=1, user_api="blas")


@one_thread_each  # type: ignore[untyped-decorator]
def train(table: Table, asked: Settings, runner: Runner) -> Model:
    runner.progress("reading", 0)
    request = plain_request(table, asked) if asked.type == "auto" else asked
    data = TrainingData.of(table, request.with_defaults(), runner.machines)
    rows = int(data.usable.sum())
    scheme = scheme_for(asked.validation, rows)
    split = split_for(data, scheme)
    fitted_at = 0.1 + 0.8 / (1 + len(split.folds))
    fold_share = min(1, 1.5 / max(len(split.folds), 1))

    def learn(among: Bools, step: Runner, share: float) -> tuple[Fit, Found | None]:
        """A search chooses by the rows that it sees, so every twin must run its own."""
        if asked.type != "auto":
            return fit(data, among, step), None
        sample = SearchSample.of(table, request, data, among)
        found = search(sample, share, step.between(0, 0.8))
        reread = TrainingData.of(table, found.winner.with_defaults(), step.machines)
        return fit(reread, among, step.between(0.8, 1)), found

    served, found = learn(data.usable, runner.between(0.1, fitted_at), share=1)
    settings = served.frame.data.settings
    predictor, findings = served.describe()
    results, fold_notices = validate(
        served.frame.data,
        predictor,
        split,
        fit_validation_model=lambda among, step: learn(among, step, share=fold_share)[0],
        runner=runner.between(fitted_at, 0.9, stage="validating"),
    )
    predictor = predictor.model_copy(update={"threshold": _threshold(settings, results)})

    notices = served.frame.data.notices + served.frame.notices + served.notices + fold_notices
    record = Record.model_validate(
        {
            "type": settings.type,
            "settings": _resolved(settings, scheme, predictor) | served.resolved,
            "rows": Rows(used=rows, left_out=table.rows - rows),
            "findings": findings,
            "warnings": notices + ([] if split.folds else _why_unvalidated(settings, rows)),
        }
        | (_searched(found, predictor) if found else {})
    )
    runner.progress("auditing", 0.9)
    return Model(
        predictor=predictor, record=record, results=results, audit=audit(served, predictor, results)
    )


def fit(data: TrainingData, among: Bools, runner: Runner) -> Fit:
    """Learns everything, the plan and λ included, from these rows alone."""
    runner.progress("fitting", 0)
    frame = ModelFrame.of(data, among)
    return fit_bayes(frame) if data.settings.type == "naive_bayes" else fit_linear(frame, runner)


def _threshold(settings: Settings, results: Results) -> float:
    if not isinstance(settings.threshold, BestFBeta):
        return 0.5 if settings.threshold is None else settings.threshold
    stats = results.validation or results.train
    assert isinstance(stats, ClassificationStats)
    return best_threshold(stats.tallies[0], settings.threshold.beta)


def _resolved(settings: Settings, scheme: Validation, predictor: Predictor) -> dict[str, Any]:
    classes = predictor.target.classes
    decided = {
        "features": [given.column.name for given in predictor.plan.inputs],
        "validation": scheme,
        "lambda_rule": None,  # It stays with the path, since `lambda` is now a number.
    } | ({"positive": classes[1], "threshold": predictor.threshold} if len(classes) == 2 else {})
    return settings.model_copy(update=decided).model_dump(mode="json", exclude_none=True)


def _searched(found: Found, predictor: Predictor) -> dict[str, Any]:
    request = as_request(found.winner)
    if "threshold" in request:
        request["threshold"] = predictor.threshold  # Other twins would choose another one.
    return {"leaderboard": found.leaderboard, "request": request}


def _why_unvalidated(settings: Settings, rows: int) -> list[Notice]:
    chooses_threshold = isinstance(settings.threshold, BestFBeta)
    if settings.validation.holdout == 0 and not chooses_threshold:
        return []
    if settings.validation.holdout == 0:
        reason = "'holdout' is 0"
    elif rows < FEWEST_ROWS:
        reason = f"there are {rows} rows, and it needs {FEWEST_ROWS}"
    else:
        reason = "the rows cannot be split by that time or group"
    message = f"Validation was skipped: {reason}. Training figures flatter a model."
    if chooses_threshold:
        message += " The threshold was chosen on the training rows."
    return [Notice(code="validation_skipped", message=message)]
