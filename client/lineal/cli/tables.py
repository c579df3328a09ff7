"""The commands about tables."""

import re
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from lineal import queries
from lineal.answers import Json
from lineal.cli import common, table_views, terminal
from lineal.cli.common import Exit, as_dataset, command, fail, show
from lineal.client import Client
from lineal.datasets import MOST_ROWS, stored
from lineal.errors import LinealError

_ROWS_IN_A_TABLE = 100


@command
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="Also relate each column to this one.")
@common.read
@common.as_json
def profile(api: Client, file: str, target: str | None, read: Json, as_json: bool) -> None:
    """Describe a table's columns, and what is odd about them.

    FILE is a table in any format that Lineal reads, or a dataset's id.
    """
    with as_dataset(api, file, read, keep=False) as dataset:
        found = dataset.profile(target)
    show(found, lambda _: table_views.profile(dataset.name, found), as_json)


@command
@click.argument("file")
@click.option("--name", help="A label for people. Default: the file's name.")
@common.read
@common.as_json
def upload(api: Client, file: str, name: str | None, read: Json, as_json: bool) -> None:
    """Store a table as a dataset, and print its id."""
    with as_dataset(api, file, read | ({"name": name} if name else {}), keep=True) as dataset:
        show(dataset.info, table_views.saved, as_json)


@command
@click.argument("dataset", required=False)
@common.limit
@common.as_json
def datasets(api: Client, dataset: str | None, limit: int | None, as_json: bool) -> None:
    """List the datasets, or one dataset's columns."""
    if dataset:
        show(api.dataset(dataset).info, table_views.dataset, as_json)
    else:
        show([each.info for each in api.datasets(limit)], table_views.datasets, as_json)


@command
@click.argument("sql")
@click.argument("tables", nargs=-1)
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"]),
    help="Default: table on a terminal, and csv when piped.",
)
@click.option(
    "--limit", type=click.IntRange(1), help="The most rows. Default: 100 in a table, or else all."
)
@click.option("--save", metavar="NAME", help="Store the result as a dataset, and print its id.")
@common.read
@common.as_json
def query(
    api: Client,
    sql: str,
    tables: tuple[str, ...],
    form: str | None,
    limit: int | None,
    save: str | None,
    read: Json,
    as_json: bool,
) -> None:
    """Ask a question of tables in SQL, or make a new table of them.

    SQL is one SELECT, in DuckDB's dialect. Each of TABLES is NAME=FILE, NAME=ID of a dataset, or
    a file that goes by its name.
    """
    form = "json" if as_json else form or ("table" if sys.stdout.isatty() else "csv")
    if save is not None and limit:
        fail("--save stores every row. Put a LIMIT in the SQL.", Exit.USAGE)
    ids: dict[str, str] = {}
    with ExitStack() as uploads:
        for name, file in map(_name_and_file, tables):
            if name in ids:
                fail(f"Two tables are called '{name}'. Use NAME=FILE.", Exit.USAGE)
            ids[name] = uploads.enter_context(stored(api.http, file, read, keep=False)).id
        request = {"sql": sql, "tables": ids}
        if save is None:
            _answer(api, request, form, limit or (_ROWS_IN_A_TABLE if form == "table" else None))
        else:
            dataset = queries.derive(api.http, request | {"name": save})
            show(dataset.info, table_views.saved, form == "json")


def _name_and_file(table: str) -> tuple[str, str]:
    name, is_named, file = table.partition("=")
    if is_named and not Path(table).exists():
        return name, file
    return re.sub(r"\W+", "_", Path(table).name.split(".")[0]), table


def _answer(api: Client, request: Json, form: str, limit: int | None) -> None:
    try:
        result = queries.query(api.http, request, limit)
    except LinealError as error:
        if error.code != queries.TOO_LONG:
            raise
        fail(
            f"The query gives over {MOST_ROWS:,} rows. Keep them all with --save NAME, "
            "or take the first with --limit."
        )
    show(result, table_views.result_csv if form == "csv" else table_views.result, form == "json")
    if result["truncated"]:
        terminal.note(f"Rows after the first {limit:,} are left out. For more, raise --limit.")


COMMANDS = [profile, upload, datasets, query]
