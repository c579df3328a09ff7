"""How a command ends when it cannot do its work."""

from enum import IntEnum


class Exit(IntEnum):
    REFUSED = 1  # A mistake in the input, or a job that failed.
    USAGE = 2
    UNAVAILABLE = 3  # It is worth trying again.
    NOT_ALLOWED = 4


class CommandError(Exception):
    def __init__(self, message: str, status: Exit = Exit.REFUSED) -> None:
        super().__init__(message)
        self.status = status
