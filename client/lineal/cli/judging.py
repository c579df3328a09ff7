"""The commands that judge a model on new rows."""

from io import BytesIO
from typing import Any, get_args

import click

from lineal.answers import Period
from lineal.cli import common, terminal, verdict_views
from lineal.cli.common import Exit, command, fail, show
from lineal.client import Client
from lineal.models import Model


@command
@click.argument("model")
@click.argument("file")
@click.option("--by", metavar="COLUMN", help="Also for each value of this column.")
@click.option("--threshold", type=float, help="For two classes: another cut than the model's.")
@common.read
@common.as_json
def evaluate(api: Client, model: str, file: str, read: Any, as_json: bool, **options: Any) -> None:
    """Measure a model on a table that has the target."""
    found = Model(api.http, model).evaluate(file, **read | options)
    show(found, lambda _: verdict_views.evaluation(found, options["by"]), as_json)


@command
@click.argument("model")
@click.argument("file")
@common.read
@common.as_json
def drift(api: Client, model: str, file: str, read: Any, as_json: bool) -> None:
    """Say how far a table's columns have moved from the training rows."""
    show(Model(api.http, model).drift(file, **read), verdict_views.drift, as_json)


@command
@click.argument("model")
@click.argument("against")
@click.argument("file")
@common.read
@common.as_json
def compare(api: Client, model: str, against: str, file: str, read: Any, as_json: bool) -> None:
    """Say whether MODEL errs less than AGAINST on a table, beyond chance."""
    found = Model(api.http, model).compare(against, file, **read)
    show(found, lambda _: verdict_views.comparison(found, model, against), as_json)


@command
@click.argument("model")
@click.option("--start", metavar="COLUMN", help="Start logging predictions, keyed by this column.")
@click.option("--days", type=float, help="With --start: how long to keep them.")
@click.option("--outcomes", metavar="FILE", help="First report this table of keys and targets.")
@click.option("--period", type=click.Choice(get_args(Period)))
@common.output_option("Also save the plots, as one HTML page.")
@common.read
@common.as_json
def monitor(
    api: Client,
    model: str,
    start: str | None,
    days: float | None,
    outcomes: str | None,
    period: Period | None,
    output: str | None,
    read: Any,
    as_json: bool,
) -> None:
    """Say how a model does on its logged predictions and their outcomes."""
    if (days is not None and not start) or (read and not outcomes):
        fail("--days goes with --start, and --read with --outcomes.", Exit.USAGE)
    watched = Model(api.http, model)
    if start:
        kept = watched.log.start(start, days=days)["days"]
        terminal.note(f"The predictions of '{watched.name}' are now kept for {kept:g} days.")
    if outcomes:
        receipt = watched.log.add_outcomes(outcomes, **read)
        terminal.note("Outcomes: {matched:,} matched, {unmatched:,} unmatched.".format_map(receipt))
    show(watched.monitor(period), verdict_views.monitor, as_json)
    if output:
        terminal.save(BytesIO(watched.monitor_plots(period).encode()), output)


COMMANDS = [evaluate, drift, compare, monitor]
