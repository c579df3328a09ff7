"""Everything that `core` raises on purpose.

LinealError
├── InputError       the caller can mend it
├── LimitError       input past a stated limit
└── TrainingError    a valid request with no trustworthy answer
"""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple


class Fault(NamedTuple):
    """Where in the input something is wrong. `row` counts from 0."""

    row: int | None
    column: str | None
    message: str


class LinealError(Exception):
    """`code` is stable; `detail` names the cause and the remedy."""

    def __init__(
        self, code: str, detail: str, column: str | None = None, faults: Sequence[Fault] = ()
    ) -> None:
        super().__init__(code, detail, column, faults)  # So that it pickles across processes.
        self.code = code
        self.detail = detail
        self.column = column
        self.faults = list(faults) or ([Fault(None, column, detail)] if column else [])

    def __str__(self) -> str:
        return self.detail


class InputError(LinealError):
    """Such as `unreadable_file`, `ambiguous_column`, `invalid_setting` or `invalid_rows`."""


class LimitError(LinealError):
    """Such as `too_large` or `too_many_columns`."""


class TrainingError(LinealError):
    """Such as `diverged`, `not_converged`, `separation` or `out_of_memory`."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name, or "" if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold()[:200], by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
