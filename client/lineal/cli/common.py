"""What the commands share: their options, and how they end."""

import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from enum import IntEnum
from functools import wraps
from io import TextIOWrapper
from typing import Any, NoReturn

import click

from lineal.answers import Json
from lineal.cli import terminal
from lineal.cli.advice import for_the_shell
from lineal.client import Client
from lineal.datasets import Dataset, is_dataset_id, stored
from lineal.errors import LinealError, LinealWarning
from lineal.options import UploadOptions


class Exit(IntEnum):
    REFUSED = 1  # A mistake in the input, or a job that failed.
    USAGE = 2
    UNAVAILABLE = 3  # It is worth trying again.
    NOT_ALLOWED = 4


_EXITS: dict[object, Exit] = {
    **dict.fromkeys(("invalid_url", "invalid_key", "invalid_output"), Exit.USAGE),
    **dict.fromkeys(("unreachable", "no_answer", "not_lineal", 429), Exit.UNAVAILABLE),
    **dict.fromkeys((401, 403), Exit.NOT_ALLOWED),
}


def command(action: Callable[..., None]) -> click.Command:
    """Of a function that takes a client, and then its own arguments."""

    @wraps(action)
    def run(url: str | None, key: str | None, **arguments: Any) -> None:
        if isinstance(sys.stdout, TextIOWrapper):  # A table may hold what the locale cannot spell.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings(), Client(url, key) as api:
                warnings.simplefilter("always", LinealWarning)
                warnings.showwarning = lambda message, *_, **__: terminal.warning(str(message))
                action(api, **arguments)
        except LinealError as error:
            faults = [each for each in error.errors if each["row"] is not None][1:]
            lines = [error.detail, *(f"  Row {each['row']}: {each['message']}" for each in faults)]
            usual = Exit.UNAVAILABLE if (error.status or 0) >= 500 else Exit.REFUSED
            status = _EXITS.get(error.code) or _EXITS.get(error.status, usual)
            fail(for_the_shell("\n".join(lines)), status)
        except BrokenPipeError:  # As under `| head`. Click ends quietly.
            raise
        except OSError as error:
            fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))

    made = click.command()(run)
    made.params += [
        click.Option(["--url"], help="Default: LINEAL_URL, or http://localhost:8000."),
        click.Option(["--key"], help="If the service has keys. Default: LINEAL_API_KEY."),
    ]
    return made


def fail(message: str, status: Exit = Exit.REFUSED) -> NoReturn:
    terminal.note(message, "Error: ", "red")
    raise click.exceptions.Exit(status)


def assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Json:
    """Each name with all its values."""
    found: dict[str, list[str]] = {}
    for assignment in given:
        name, has_value, value = assignment.partition("=")
        if not has_value:
            fail(f"'{assignment}' must be written as NAME=VALUE.", Exit.USAGE)
        found.setdefault(name, []).append(value)
    return found


def _reading(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Json:
    found, known = assignments(context, option, given), [*UploadOptions.__annotations__, "errors"]
    if unknown := [name for name in found if name not in known]:
        fail(f"'{unknown[0]}' is no option for reading. They are: {', '.join(known)}.")
    return found


def columns_option(name: str, meaning: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="COLUMN", multiple=True, help=f"{meaning} Repeatable.")


def output_option(meaning: str) -> Callable[[Any], Any]:
    return click.option("--output", "-o", metavar="FILE", help=meaning)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
read = click.option(
    "--read",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_reading,
    help="How to read the file, such as sheet=2. Repeatable.",
)
keep = columns_option("--keep", "Pass this column through.")
force = click.option("--force", is_flag=True, help="Even over another target, task or classes.")
limit = click.option("--limit", type=click.IntRange(1), help="The most to list, newest first.")


def show(answer: Any, view: Callable[[Any], None], as_json: bool) -> None:
    (terminal.show_json if as_json else view)(answer)


def as_dataset(
    api: Client, file: str, read: Json, *, keep: bool
) -> AbstractContextManager[Dataset]:
    """With the warnings about how it was read, also if that was long ago."""
    if not is_dataset_id(file):
        return stored(api.http, file, read, keep=keep)
    if read:
        fail("--read applies to a file, not to a stored dataset.", Exit.USAGE)
    dataset = api.dataset(file)
    terminal.warn(dataset.info["warnings"])
    return stored(api.http, dataset, {}, keep=True)
