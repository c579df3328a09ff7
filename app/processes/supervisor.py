"""Keeps one long-lived process running beside this one."""

import multiprocessing
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.logs import fields, log

_PAUSE_SECONDS = 1
_GRACE_SECONDS = 5


@contextmanager
def supervised(main: Callable[[], None]) -> Iterator[None]:
    """Runs `main` in a new interpreter, again whenever it dies, and stops it on leaving."""
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep, args=(main, stopping), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _keep(main: Callable[[], None], stopping: threading.Event) -> None:
    while not stopping.is_set():
        process = multiprocessing.get_context("spawn").Process(target=main)
        process.start()
        while process.is_alive() and not stopping.wait(_PAUSE_SECONDS):
            pass
        process.terminate()
        process.join(_GRACE_SECONDS)
        process.kill()
        if not stopping.wait(_PAUSE_SECONDS):
            log.warning("restarting the worker", extra=fields(exit_code=process.exitcode))
