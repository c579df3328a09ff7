"""How many rows were scored, and what they were warned of."""

import json
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Self

from core.base import Notice
from core.scoring.fields import RowWarning
from core.scoring.scorer import Prediction

_HEADER_BYTES = 3000


@dataclass
class Tally:
    """Of plain dicts: every request makes one, and a Counter is slow to make."""

    rows: int = 0
    codes: dict[str, int] = field(default_factory=dict)
    """How many warnings had each code."""
    _counts: dict[tuple[str, str], int] = field(default_factory=dict)
    _first: dict[tuple[str, str], tuple[int, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, predictions: Iterable[Prediction]) -> Self:
        tally = cls()
        tally.add(predictions)
        return tally

    def warn(self, warning: RowWarning, row: int, count: int = 1) -> None:
        """`row` is the first of `count` rows with a warning of this code and column."""
        code, column = warning["code"], warning["column"]
        self.codes[code] = self.codes.get(code, 0) + count
        self._counts[code, column] = self._counts.get((code, column), 0) + count
        self._first.setdefault((code, column), (row, warning["message"]))

    def add(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            for warning in prediction.get("warnings", ()):
                self.warn(warning, self.rows)
            self.rows += 1

    @property
    def summary(self) -> list[Notice]:
        """One warning for each code and column, however many rows earned it."""
        notices = []
        for (code, column), (row, message) in self._first.items():
            others = self._counts[code, column] - 1
            where = f"Row {row} and {others:,} more" if others else f"Row {row}"
            notices.append(Notice(code=code, column=column, message=f"{where}: {message}"))
        return notices


def as_header(notices: list[Notice]) -> str:
    """As many as a proxy will let through, as JSON in ASCII."""
    written = [json.dumps(notice.model_dump()) for notice in notices]
    shown = written[: bisect(list(accumulate(map(len, written))), _HEADER_BYTES)]
    if len(shown) < len(written):
        message = f"{len(written) - len(shown):,} more warnings do not fit here."
        shown.append(Notice(code="more_warnings", message=message).model_dump_json())
    return f"[{','.join(shown)}]"
