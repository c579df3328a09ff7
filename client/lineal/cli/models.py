"""The commands that use a model, release it and take it out."""

import re
import sys
from io import BytesIO
from pathlib import Path
from typing import Any

import click

from lineal import predictions
from lineal.answers import Json
from lineal.cli import common, model_views, terminal
from lineal.cli.common import Exit, command, fail, show
from lineal.client import Client
from lineal.datasets import source_of
from lineal.errors import harmless
from lineal.models import Model
from lineal.routes import JSON, TYPES_BY_SUFFIX, type_by_suffix


@command
@click.argument("model")
@click.argument("file")
@common.output_option(f"One of: {', '.join(TYPES_BY_SUFFIX)}.")
@common.keep
@click.option("--explain", is_flag=True, help="Add each column's contribution.")
@click.option(
    "--interval", type=float, metavar="LEVEL", help="Add a prediction interval, such as 0.95."
)
@click.option("--strict", is_flag=True, help="Refuse rows with warnings.")
@common.read
@common.as_json
def predict(
    api: Client,
    model: str,
    file: str,
    output: str | None,
    read: Json,
    as_json: bool,
    **options: Any,
) -> None:
    """Score every row of a table. Piped, the output is CSV.

    MODEL is NAME for the live version, NAME@3 or NAME@ALIAS. FILE is a table in any format that
    Lineal reads, or a dataset's id.
    """
    suffix = ".csv" if output in (None, "-") else Path(output or "").suffix
    accept = JSON if as_json else type_by_suffix(suffix)
    source = source_of(api.http, file, with_index=False)
    with predictions.scored(api.http, model, source, read | options, accept) as (answer, count):
        if output is None and not as_json and sys.stdout.isatty():
            model_views.predictions(answer, count, len({*options["keep"]}))
        else:
            terminal.save(answer, output)


@command
@click.argument("name", required=False)
@common.as_json
def models(api: Client, name: str | None, as_json: bool) -> None:
    """List the models, or one model's versions."""
    show(Model(api.http, name).versions() if name else api.models(), model_views.versions, as_json)


@command
@click.argument("model")
@click.argument("version", type=int, required=False)
@click.option("--alias", default="live", help="The alias to move. Default: live.")
@common.force
@common.as_json
def promote(
    api: Client, model: str, version: int | None, alias: str, force: bool, as_json: bool
) -> None:
    """Make a version live, or roll back to one.

    Without VERSION, it is the one that MODEL names, such as NAME@3, or else the latest.
    """
    name, _, tag = model.partition("@")
    ref = f"{name}@{tag or 'latest' if version is None else version}"
    moved = Model(api.http, ref).promote(alias, force=force)
    show(
        moved, lambda _: terminal.say(f"{name}@{alias} is now version {moved['version']}."), as_json
    )


@command
@click.argument("model")
@common.output_option("Default: MODEL.html.")
def report(api: Client, model: str, output: str | None) -> None:
    """Save a model's report as one HTML page."""
    terminal.save(BytesIO(Model(api.http, model).report().encode()), output or f"{model}.html")


@command
@click.argument("model")
@click.option("--format", type=click.Choice(["json", "onnx", "sql"]), default="json")
@click.option("--dialect", type=click.Choice(["sqlite", "postgres"]), help="For sql.")
@common.keep
@common.output_option("Default: standard output, or MODEL.onnx.")
def export(api: Client, model: str, output: str | None, **options: Any) -> None:
    """Take a model out, with its preprocessing."""
    default = f"{model}.onnx" if options["format"] == "onnx" else None
    terminal.save(BytesIO(Model(api.http, model).export(**options)), output or default)


@command
@click.argument("what")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def delete(api: Client, what: str, yes: bool) -> None:
    """Delete a model, a version, a dataset or a job.

    WHAT is NAME for a whole model, NAME@3 for one version, or the id of a dataset or a job.
    """
    if re.fullmatch("ds_[0-9a-f]{24}", what):
        dataset = api.dataset(what)
        erase, goes = dataset.delete, f"the dataset '{dataset.name}', of {dataset.rows:,} rows"
    elif re.fullmatch("job_[0-9a-f]{24}", what):
        job = api.job(what)
        erase, goes = job.delete, f"the job {what} of '{job.info['model']}'"
    elif "@" in what:
        one = api.model(what)
        version = one.version  # An alias may move while the question is open.
        erase = Model(api.http, f"{one.name}@{version}").delete
        goes = f"version {version} of '{one.name}'"
    else:
        erase = Model(api.http, what).delete
        goes = f"the model '{what}', with all its versions and logged predictions"
    if not yes:
        if not sys.stdin.isatty():
            fail(f"This would delete {goes}. To go ahead, add --yes.", Exit.USAGE)
        click.confirm(harmless(f"Delete {goes}?"), abort=True, err=True)
    erase()
    terminal.note(f"Deleted {goes}.")


COMMANDS = [predict, models, promote, report, export, delete]
