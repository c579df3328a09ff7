"""The commands that make versions, and follow their jobs."""

import json
import re
from pathlib import Path
from typing import Any, get_args

import click

from lineal.answers import Json, Status
from lineal.cli import common, model_views, terminal
from lineal.cli.common import Exit, as_dataset, command, fail, show
from lineal.client import Client
from lineal.jobs import Job
from lineal.models import Model
from lineal.training import request_of, submitted

_TYPES = (
    "additive, linear, ridge, lasso, elastic_net, poisson, gamma, tweedie, logistic, naive_bayes"
)


def _promotion(action: Any) -> Any:
    """The options that `_run` takes."""
    for option in (
        common.as_json,
        common.read,
        common.force,
        click.option("--if-better", is_flag=True, help="Make it live if it beats the live one."),
        click.option("--promote", is_flag=True, help="Make the new version live."),
    ):
        action = option(action)
    return action


@command
@click.argument("file")
@click.option("--target", metavar="COLUMN", required=True, help="The column to predict.")
@click.option("--name", help="The model's name. Default: the file's.")
@click.option("--type", "kind", default="auto", help=f"auto, the default, or {_TYPES}.")
@click.option("--exposure", metavar="COLUMN", help="For counts and amounts: such as years insured.")
@common.columns_option("--feature", "Learn only from these.")
@common.columns_option("--exclude", "Leave this column out.")
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=common.assignments,
    help="Any setting, such as lambda=0.1. Repeatable.",
)
@_promotion
def train(
    api: Client,
    file: str,
    target: str,
    name: str | None,
    kind: str,
    exposure: str | None,
    feature: tuple[str, ...],
    exclude: tuple[str, ...],
    settings: Json,
    **options: Any,
) -> None:
    """Train a model on a table, and say how good it is.

    FILE is a table in any format that Lineal reads, or a dataset's id.
    """
    stem = Path(file).name.split(".")[0].lower()
    name = name or re.sub("[^a-z0-9_-]+", "-", stem).strip("-")[:64] or "model"
    asked = {"type": kind, "target": target, "exposure": exposure}
    columns = {"features": feature or None, "exclude": exclude}
    given = {setting: _json_or_text(values[-1]) for setting, values in settings.items()}
    _run(api, name, "train", file, request_of(asked | columns | given), **options)


def _json_or_text(value: str) -> object:
    try:
        return json.loads(value)
    except ValueError:
        return value


@command
@click.argument("model")
@click.argument("file")
@_promotion
def retrain(api: Client, model: str, file: str, **options: Any) -> None:
    """Train a new version as MODEL was trained, on another table."""
    _run(api, model, "retrain", file, {}, **options)


def _run(
    api: Client,
    ref: str,
    action: str,
    file: str,
    request: Json,
    *,
    promote: bool,
    if_better: bool,
    force: bool,
    read: Json,
    as_json: bool,
) -> None:
    promotion = {"promote": "if_better" if if_better else promote, "force": force}
    job = None
    try:
        with (
            as_dataset(api, file, read, keep=True) as dataset,
            submitted(api.http, ref, action, dataset, promotion | request) as job,
        ):
            job.finish()
    except KeyboardInterrupt:
        if job and job.status == "cancelled":
            terminal.note("The job was cancelled.")
        raise
    _show_trained(api, job, as_json)


def _show_trained(api: Client, job: Job, as_json: bool) -> None:
    model = Model(api.http, job.wait())
    detail, metrics, diagnostics = model.describe(), model.metrics(), model.diagnostics()
    if as_json:
        terminal.show_json({**detail, "metrics": metrics, "diagnostics": diagnostics})
    else:
        model_views.trained(detail, metrics, diagnostics)


@command
@click.argument("job", required=False)
@click.option("--model", metavar="NAME", help="List only this model's.")
@click.option("--status", type=click.Choice(get_args(Status)), help="List only these.")
@common.limit
@click.option("--wait", is_flag=True, help="Wait for JOB to end. Fails unless it succeeds.")
@click.option("--cancel", is_flag=True, help="Stop JOB.")
@common.as_json
def jobs(
    api: Client,
    job: str | None,
    model: str | None,
    status: Status | None,
    limit: int | None,
    wait: bool,
    cancel: bool,
    as_json: bool,
) -> None:
    """List the training jobs, or show, wait for or cancel one."""
    if job is None:
        if wait or cancel:
            fail("--wait and --cancel need a job's id.", Exit.USAGE)
        show([each.info for each in api.jobs(model, status, limit)], model_views.jobs, as_json)
        return
    found = api.job(job)
    if cancel:
        found.cancel()
    elif wait:
        found.finish()
    show(found.info, model_views.job, as_json)


COMMANDS = [train, retrain, jobs]
