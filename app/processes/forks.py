"""The fork server: a process with no threads and every library loaded, which forks on request.

It is itself forked from its owner, and so imports only what the owner has not. That of
`multiprocessing` is always a new interpreter, which takes seconds to import everything again.
"""

import os
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NamedTuple, NoReturn

import psutil

from app.processes.loading import loading

_server: "_Server"
parent: Connection | None = None
"""In a forked process: the other end of its `Fork.connection`."""


class Fork(NamedTuple):
    process: psutil.Process
    connection: Connection
    """It ends when either process does."""

    def signal(self, number: signal.Signals) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.send_signal(number)


def start_server(modules: Sequence[str]) -> None:
    """Call it before this process has a thread or a connection, which a fork would inherit."""
    global _server
    _server = _Server(modules)


def fork(main: Callable[[], object]) -> Fork:
    """Runs `main`, which must pickle, in a new process. EOFError or OSError if that is killed."""
    ours, theirs = socket.socketpair()
    connection = Connection(ours.detach())
    with theirs:
        _server.ask(theirs)
    try:
        process = psutil.Process(connection.recv())
    except psutil.NoSuchProcess as error:
        raise EOFError from error
    connection.send(main)
    return Fork(process, connection)


def when_parent_ends(action: Callable[[], object]) -> None:
    """Calls `action` however the parent ends, even by kill -9. With no parent, never."""
    if connection := parent:

        def wait() -> None:
            connection.poll(None)  # A parent sends nothing after `main`.
            action()

        threading.Thread(target=wait, daemon=True).start()


class _Server:
    """The owner's handle on it. It ends when the owner does."""

    def __init__(self, modules: Sequence[str]) -> None:
        self._modules = modules
        self._asking = threading.Lock()
        self._requests, theirs = socket.socketpair()
        self._pid = os.fork()
        if not self._pid:
            self._requests.close()
            if parent:
                parent.close()  # Else the owner's parent would not see the owner end.
            _run_and_exit(partial(_serve, theirs, modules))
        theirs.close()

    def ask(self, connection: socket.socket) -> None:
        with self._asking:
            try:
                socket.send_fds(self._requests, [b"."], [connection.fileno()])
            except ConnectionError:
                self._replace()
                socket.send_fds(self._requests, [b"."], [connection.fileno()])

    def _replace(self) -> None:
        """With a new interpreter, since the owner has threads by now."""
        with suppress(ChildProcessError):
            os.waitpid(self._pid, 0)
        self._requests.close()
        self._requests, theirs = socket.socketpair()
        with theirs:
            # -P, or a package named `app` or `core` in the working directory would shadow ours.
            program = f"from {__name__} import _serve_anew; _serve_anew()"
            command = [sys.executable, "-P", "-c", program, *self._modules]
            self._pid = subprocess.Popen(command, stdin=theirs.fileno()).pid


def _serve_anew() -> None:
    _serve(socket.socket(fileno=sys.stdin.fileno()), sys.argv[1:])


def _serve(requests: socket.socket, modules: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the owner's to answer.
    _give_way()
    with loading():
        for module in modules:
            import_module(module)
    signal.signal(signal.SIGCHLD, _reap)
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with Connection(descriptors[0]) as connection:
            if not os.fork():
                requests.close()
                _run_and_exit(partial(_obey, connection))


@cache  # A process that was forked from here inherits the priority, and must not lower it again.
def _give_way() -> None:
    """To predictions."""
    os.nice(10)


def _reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _obey(connection: Connection) -> None:
    global parent
    parent = connection
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        connection.send(os.getpid())
        main = connection.recv()
    except (EOFError, ConnectionError):
        return  # The parent has ended.
    main()


def _run_and_exit(main: Callable[[], object]) -> NoReturn:
    """A forked process must never return into the code that forked it."""
    try:
        main()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
