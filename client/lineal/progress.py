"""A bar for work that takes a while: on a terminal and in a notebook, and nowhere else."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from html import escape
from typing import TypeAlias

Report: TypeAlias = Callable[[str, float | None], None]
"""Takes a stage, and its fraction done or None if that is unknown."""

_DELAY, _TICK = 0.5, 0.2


@contextmanager
def progress(stage: str) -> Iterator[Report]:
    state: list[tuple[str, float | None]] = [(stage, None)]

    def report(stage: str, fraction: float | None) -> None:
        state[0] = stage, fraction

    if (bar := _bar()) is None:
        yield report
        return
    done, started = threading.Event(), time.monotonic()

    def show() -> None:
        if done.wait(_DELAY):
            return
        with bar() as draw:
            while not done.is_set():
                stage, fraction = state[0]
                draw(f"{stage} ({time.monotonic() - started:.0f} s)", fraction)
                done.wait(_TICK)

    # The caller's thread is held by a socket meanwhile.
    painter = threading.Thread(target=show, daemon=True)
    painter.start()
    try:
        yield report
    finally:
        done.set()
        painter.join()


def _bar() -> Callable[[], AbstractContextManager[Report]] | None:
    if threading.current_thread() is not threading.main_thread():
        return None  # The bars of a pool would draw over each other.
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _in_notebook
    return _on_terminal if sys.stderr and sys.stderr.isatty() else None


@contextmanager
def _on_terminal() -> Iterator[Report]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    console = Console(stderr=True)
    with Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as live:

        def draw(stage: str, fraction: float | None) -> None:
            line = Table.grid(padding=(0, 1))
            bar = ProgressBar(None if fraction is None else 1, fraction or 0, width=30)
            line.add_row(bar, "" if fraction is None else f"{fraction:.0%}", Text(stage))
            live.update(line, refresh=True)

        yield draw


@contextmanager
def _in_notebook() -> Iterator[Report]:
    display = sys.modules["IPython"].display
    shown = display.display(display.HTML(""), display_id=True)

    def draw(stage: str, fraction: float | None) -> None:
        value = "" if fraction is None else f' value="{fraction}"'
        shown.update(display.HTML(f"<progress{value}></progress> {escape(stage)}"))

    try:
        yield draw
    finally:
        shown.update(display.HTML(""))
