"""How many rows were scored, and what they were warned of."""

import json
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from core.base import Notice
from core.scoring.fields import RowWarning
from core.scoring.scorer import Prediction

_HEADER_BYTES = 3000


@dataclass
class Tally:
    rows: int = 0
    _counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    _first: dict[tuple[str, str], tuple[int, str]] = field(default_factory=dict)

    def warn(self, warning: RowWarning, row: int, count: int = 1) -> None:
        """`row` is the first of `count` rows with a warning of this code and column."""
        kind = warning["code"], warning["column"]
        self._counts[kind] += count
        self._first.setdefault(kind, (row, warning["message"]))

    def add(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            for warning in prediction.get("warnings", ()):
                self.warn(warning, self.rows)
            self.rows += 1

    @property
    def codes(self) -> Counter[str]:
        codes: Counter[str] = Counter()
        for (code, _), count in self._counts.items():
            codes[code] += count
        return codes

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
