"""How many rows were scored, and what they were warned of."""

import json
from bisect import bisect
from collections.abc import Iterable
from itertools import accumulate

from core.base import Notice
from core.scoring.fields import RowWarning
from core.scoring.scorer import Prediction

_HEADER_BYTES = 3000


class Tally:
    """Of plain dicts: every request makes one, and a Counter is slow to make."""

    def __init__(self, predictions: Iterable[Prediction] = ()) -> None:
        self.rows = 0
        self.codes: dict[str, int] = {}
        """How many warnings had each code."""
        self._found: dict[tuple[str, str], tuple[int, str, int]] = {}
        """By code and column: the first row, its message, and how many rows."""
        self.add(predictions)

    def warn(self, warning: RowWarning, row: int, count: int = 1) -> None:
        """`row` is the first of `count` rows with a warning of this code and column."""
        code, column = warning["code"], warning["column"]
        self.codes[code] = self.codes.get(code, 0) + count
        first, message, earlier = self._found.get((code, column), (row, warning["message"], 0))
        self._found[code, column] = first, message, earlier + count

    def add(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            if "warnings" in prediction:
                for warning in prediction["warnings"]:
                    self.warn(warning, self.rows)
            self.rows += 1

    @property
    def summary(self) -> list[Notice]:
        """One warning for each code and column, however many rows earned it."""
        notices = []
        for (code, column), (row, message, count) in self._found.items():
            where = f"Row {row} and {count - 1:,} more" if count > 1 else f"Row {row}"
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
