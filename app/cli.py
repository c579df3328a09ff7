"""The service's part of the `lineal` command. Each imports what it needs, so help is instant."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from app.processes.loading import loading
from core.errors import LinealError
from core.execution.resources import cores

if TYPE_CHECKING:
    from app.settings import Config


@click.command()
@click.option("--host", default="127.0.0.1", help="Any but loopback needs LINEAL_API_KEYS.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--worker/--no-worker", default=True, help="Also run a worker. That is the default.")
def serve(host: str, port: int, worker: bool) -> None:
    """Start the API and a worker. Settings come from LINEAL_* variables."""
    with loading():
        from app import server

    with _plain_errors():
        server.serve(_fitted(serves=True, trains=worker), host, port, with_worker=worker)


@click.command()
def worker() -> None:
    """Start a worker alone, to run training jobs."""
    with loading():
        from app.jobs.worker import work

    with _plain_errors():
        work(_fitted(serves=False, trains=True))


@click.command()
@click.argument("folder", type=Path)
def backup(folder: Path) -> None:
    """Copy all datasets, jobs and models as of one moment. The service may be running.

    FOLDER is a new or empty one.
    """
    with loading():
        from app import backups

    with _plain_errors():
        copied = backups.back_up(_config(), folder)
        click.echo(f"Backed up to {folder} ({copied}).")
        copied.require_whole()


@click.command()
@click.argument("folder", type=Path)
def restore(folder: Path) -> None:
    """Load a backup into the empty database and store that the LINEAL_* variables name.

    FOLDER is a backup, or a data folder.
    """
    with loading():
        from app import backups

    with _plain_errors():
        copied = backups.restore(folder, _config())
        click.echo(f"Restored from {folder} ({copied}).")
        copied.require_whole()


def _config() -> "Config":
    from pydantic import ValidationError

    from app.settings import Config

    try:
        return Config()
    except ValidationError as error:
        mistake = error.errors()[0]
        reason = mistake["msg"].removeprefix("Value error, ")
        _fail(f"LINEAL_{str(mistake['loc'][0]).upper()}: {reason}.")


def _fitted(*, serves: bool, trains: bool) -> "Config":
    from app import logs

    config = _config()
    limits = config.limits_that_fit(serves=serves, trains=trains)
    logs.configure(config.log_level)
    logs.log.info("limits", extra=logs.fields(cores=cores(), memory=config.memory_bytes, **limits))
    return config.model_copy(update=limits)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (LinealError, OSError) as error:
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    raise click.exceptions.Exit(1)
