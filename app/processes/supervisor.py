"""Keeps one long-lived process running beside this one."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from app.logs import log
from app.processes import forks

_PAUSE_SECONDS = 1
_GRACE_SECONDS = 5


@contextmanager
def supervised(main: Callable[[], None]) -> Iterator[None]:
    """Runs `main` in a new process, again whenever it dies, and stops it on leaving."""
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
        with suppress(EOFError, OSError):  # It was killed as it started.
            _see_out(forks.fork(main), stopping)
        if not stopping.wait(_PAUSE_SECONDS):
            log.warning("restarting the worker")


def _see_out(child: forks.Fork, stopping: threading.Event) -> None:
    with child.connection:
        has_ended = child.connection.poll  # It sends nothing, so only its end can be read.
        while not has_ended(0) and not stopping.wait(_PAUSE_SECONDS):
            pass
        child.signal(signal.SIGTERM)
        has_ended(_GRACE_SECONDS)
        child.signal(signal.SIGKILL)
