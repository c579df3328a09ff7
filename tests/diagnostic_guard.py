"""Finds the exceptions that the audit logs and swallows, so that they fail the suite.

`tests/conftest.py` asks for them after every test.
"""

import logging
from contextlib import suppress

MESSAGE = "a diagnostic failed"


class DiagnosticGuard(logging.Handler):
    """Listens to this process as a logging handler, and to others through their log files."""

    def __init__(self):
        super().__init__()
        self._failures = []
        self._bytes_read = {}

    def emit(self, record):
        if record.getMessage() == MESSAGE:
            self._failures.append(self.format(record))

    def follow(self, log_path):
        self._bytes_read[log_path] = 0

    def take_failures(self):
        """Those since the last call, each with its stack."""
        for path in self._bytes_read:
            self._failures += [
                f"{path}: {line}" for line in self._new_lines(path) if MESSAGE in line
            ]
        failures, self._failures = self._failures, []
        return failures

    def _new_lines(self, path):
        with suppress(FileNotFoundError), path.open("rb") as log:
            log.seek(self._bytes_read[path])
            whole_lines, newline, _ = log.read().rpartition(b"\n")
            self._bytes_read[path] += len(whole_lines + newline)
            return whole_lines.decode(errors="replace").split("\n")
        return []


GUARD = DiagnosticGuard()
