"""Everything that is shown. Text from a table is never markup or a terminal's escape code."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import click

from lineal.answers import Notice
from lineal.cli.advice import for_the_shell
from lineal.errors import harmless

_UNLIMITED = 100_000


def say(text: str = "", colour: str | None = None, **style: Any) -> None:
    click.echo(_styled(harmless(text), colour, **style))


def note(text: str, label: str = "", colour: str | None = None) -> None:
    """On standard error, so that it never mixes with data."""
    # Through `print`, which a progress bar makes way for.
    print(
        (_styled(label, colour) if sys.stderr.isatty() else label) + harmless(text), file=sys.stderr
    )


def _styled(text: str, colour: str | None, **style: Any) -> str:
    return click.style(text, None if os.environ.get("NO_COLOR") else colour, **style)


def warning(message: str) -> None:
    note(for_the_shell(message), "Warning: ", "yellow")


def warn(notices: Iterable[Notice]) -> None:
    for notice in notices:
        warning(notice["message"])


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def show_table(
    headers: Sequence[str], rows: Sequence[Sequence[object]], *, rounds: bool = True
) -> None:
    from rich import box  # Late, so that a command with no table starts sooner.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, header in enumerate(headers):
        numeric = any(type(row[at]) in (int, float) for row in rows)
        table.add_column(
            Text(_cell(header)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(_cell(value, rounds=rounds)) for value in row))
    # Only a person needs lines wrapped. A program wants each row on one.
    Console(width=None if sys.stdout.isatty() else _UNLIMITED).print(table)


def show_records(records: Iterable[Mapping[str, object]], keys: Sequence[str]) -> None:
    show_table(keys, [[*map(record.get, keys)] for record in records])


def figure(number: float) -> str:
    """Four significant digits, or all the whole ones. A year gets no comma."""
    return f"{number:,.0f}" if 10_000 <= abs(number) < 1e15 else f"{number:.4g}"


def minute(moment: str) -> str:
    return moment[:16].replace("T", " ")


def save(content: IO[bytes], path: str | None) -> None:
    """To a file, or with None or "-" to standard output."""
    if path is not None and path != "-":
        with Path(path).open("wb") as file:
            shutil.copyfileobj(content, file)
        note(f"Wrote {path}")
    elif sys.stdout.isatty():
        print(harmless(content.read().decode(errors="replace")))
    else:
        shutil.copyfileobj(content, sys.stdout.buffer)


def _cell(value: object, *, rounds: bool = True) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        if rounds:
            return figure(value)
        value = f"{value:.15g}" if isinstance(value, float) else value  # 0.1 + 0.2 is 0.3.
    return "" if value is None else harmless(str(value)).replace("\n", "\\n")
