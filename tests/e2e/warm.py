"""Starts `lineal` as a fork of a process that has imported it, which saves seconds a start.

The shared server, a restored release, the diagnostic guard, packaging and tests/scale start the
real program.
"""

import multiprocessing
import os
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.e2e.preloaded"])


class WarmPopen:
    """As much of `subprocess.Popen` as the tests use. Both streams go to the file `stdout`."""

    def __init__(self, command, env, cwd, stdout, stderr):
        assert stderr is stdout
        self.args = [*map(str, command)]
        self._process = _CONTEXT.Process(target=_main, args=(self.args, env, cwd, stdout.name))
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill
        self.terminate = self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


def _main(arguments, variables, folder, log_path):
    from lineal.cli import main

    log = os.open(log_path, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    os.close(log)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = arguments
    main()
