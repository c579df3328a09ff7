"""Run a function in a child process, under limits of time and memory.

A thread would share the interpreter's lock with the server, and could not be stopped.
"""

import gc
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

import psutil

from app import logs
from app.errors import CrashError
from app.storage import Storage, naming_a_full_disk
from core.errors import LimitError, LinealError

T = TypeVar("T")

_TICK_SECONDS = 0.05
_CONTEXT = multiprocessing.get_context("forkserver")

_to_parent: Connection
_sending = threading.Lock()


class _Message(NamedTuple):
    """From a child: any number of notes, and then its result or its error."""

    kind: Literal["note", "result", "error"]
    value: Any


@dataclass(frozen=True)
class Budget:
    """What one child may use. `setting` starts the names of the variables that raise it."""

    seconds: float
    memory: int
    setting: str

    def check(self, seconds: float, memory: int) -> None:
        if seconds > self.seconds:
            raise LimitError(
                "timed_out",
                f"The work ran past the limit of {self.seconds:g} seconds. "
                f"Use fewer rows or columns, or raise {self.setting}_SECONDS.",
            )
        if memory > self.memory:
            raise self.out_of_memory()

    def out_of_memory(self) -> LimitError:
        return LimitError(
            "out_of_memory",
            f"The work needed more than the limit of {self.memory >> 20:,} MiB of memory. "
            f"Use fewer columns or levels, or raise {self.setting}_MEMORY_BYTES.",
        )


def preload(modules: Sequence[str]) -> None:
    """Starts the fork server, which imports these once so that a child starts in milliseconds."""
    # Otherwise a package named `app` or `core` in the working directory would shadow ours.
    os.environ["PYTHONSAFEPATH"] = "1"
    _CONTEXT.set_forkserver_preload(["app.processes.priority", "app.cli", __name__, *modules])
    multiprocessing.forkserver.ensure_running()


def run(
    work: Callable[[], T],
    budget: Budget,
    storage: Storage,
    watch: Callable[[Any], None] = lambda note: None,
) -> T:
    """Blocks until `work` ends, and returns or raises as it did. It and its result must pickle.

    `watch` is called many times a second with the last note given to `tell`, or None. An error
    raised in it kills the child.
    """
    receiver, sender = _CONTEXT.Pipe(duplex=False)
    with storage.scratch() as scratch, receiver:
        child = _CONTEXT.Process(target=_main, args=(work, sender, scratch), daemon=True)
        try:
            with sender:
                child.start()
            kind, value = _outcome(receiver, cast(int, child.pid), budget, watch)
        except (EOFError, OSError) as error:
            detail = "The process doing the work was killed, perhaps for want of memory."
            raise CrashError("process_lost", detail) from error
        finally:
            if child.pid is not None:
                child.kill()
    if kind == "error":
        raise budget.out_of_memory() if isinstance(value, MemoryError) else value
    return cast(T, value)


def tell(note: object) -> None:
    """In a child: passes a note to the parent's `watch`."""
    _send(_Message("note", note))


def when_parent_ends(action: Callable[[], object]) -> None:
    """Calls `action` however the parent ends, even by kill -9. With no parent, never."""
    if parent := multiprocessing.parent_process():

        def wait() -> None:
            parent.join()
            action()

        threading.Thread(target=wait, daemon=True).start()


def _outcome(
    receiver: Connection, pid: int, budget: Budget, watch: Callable[[Any], None]
) -> _Message:
    started, note = time.monotonic(), None
    while True:
        if receiver.poll(_TICK_SECONDS):
            message: _Message = receiver.recv()
            if message.kind != "note":
                return message
            note = message.value
        # A child that has just ended may have left its answer in the pipe.
        with suppress(psutil.NoSuchProcess):
            budget.check(time.monotonic() - started, psutil.Process(pid).memory_info().rss)
        watch(note)


def _main(work: Callable[[], object], sender: Connection, scratch: Path) -> None:
    global _to_parent
    _to_parent = sender
    gc.freeze()  # What the fork server loaded stays shared, and is never scanned.
    gc.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    when_parent_ends(lambda: os._exit(1))
    logs.configure("warning")
    tempfile.tempdir = str(scratch)
    try:
        with naming_a_full_disk():
            _send(_Message("result", work()))
    except LinealError as error:
        _send(_Message("error", error))
    except MemoryError:
        _send(_Message("error", MemoryError()))
    except BaseException as error:  # A panic in Rust is no Exception.
        fault = RuntimeError(str(error))
        stack = "".join(traceback.format_tb(error.__traceback__))
        fault.add_note(f"{type(error).__name__} in a child process:\n{stack}")
        _send(_Message("error", fault))


def _send(message: _Message) -> None:
    with _sending:
        _to_parent.send(message)
