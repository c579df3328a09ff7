"""What the client raises, and what it warns of."""

import re
import sys
import warnings
from collections.abc import Iterable, Sequence
from types import FrameType

from lineal.answers import Location, Notice

# Control characters but the line feed, and the marks that turn the direction of writing.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """For a terminal, since a message may quote a cell."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class LinealError(Exception):
    """A refusal, a failed job, or a service that could not be reached."""

    def __init__(
        self, code: str, detail: str, status: int | None = None, errors: Sequence[Location] = ()
    ) -> None:
        super().__init__(code, detail)  # Pickle calls the class with these.
        self.code = code
        """Stable, for programs."""
        self.detail = detail
        """The cause and the remedy, for people."""
        self.status = status
        """Of the HTTP answer, if that was the error."""
        self.errors = list(errors)
        """The rows and columns at fault. Rows are counted by position, from 0."""

    def __str__(self) -> str:
        return harmless(f"{self.detail} [{self.code}]")


class LinealWarning(UserWarning):
    """Something that the service assumed, left out or doubts."""

    def __init__(self, message: str, code: str = "", column: str | None = None) -> None:
        super().__init__(harmless(message))
        self.code, self.column = code, column


def warn(notices: Iterable[Notice] | None) -> None:
    for notice in notices or ():
        warning = LinealWarning(notice["message"], notice["code"], notice.get("column"))
        warnings.warn(warning, stacklevel=_callers_level())


def _callers_level() -> int:
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("lineal", "contextlib"):
        level, frame = level + 1, frame.f_back
    return level
