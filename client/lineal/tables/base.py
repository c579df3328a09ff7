"""What every kind of table can do."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from lineal.answers import Json
from lineal.errors import LinealError
from lineal.tables.cells import column_name

_FEW_LEVELS = 20
_LIKE_A_VALUE = re.compile(r"[-+]?\d+(\.\d+)?|true|false|t|f", re.IGNORECASE)
_MAY_BE_TYPED = re.compile(r"\d|^(true|false|t|f)$", re.IGNORECASE)


class Column(NamedTuple):
    """Of an answer."""

    cells: list[Any]
    is_text: bool = False
    """Else a column with no values is of floats."""


class FrameKind(ABC):
    """Makes the frames of one library."""

    @abstractmethod
    def of_columns(self, columns: Mapping[str, Column]) -> Any: ...

    @abstractmethod
    def of_arrow(self, stream: IO[bytes]) -> Any: ...

    @abstractmethod
    def beside(self, frame: Any, columns: Mapping[str, Any]) -> Any:
        """The frame, after these series."""

    def with_index(self, frame: Any) -> Any:
        """For a frame that answers the caller's, row by row."""
        return frame


class Table(ABC):
    """Rows in memory."""

    kind: FrameKind | None = None

    def __init__(self, labels: Iterable[Hashable], rows: int) -> None:
        self.names, self.rows = [*map(column_name, labels)], rows
        if repeated := [name for name, times in Counter(self.names).items() if times > 1]:
            detail = f"The table has two columns called '{repeated[0]}'. Rename or drop one."
            raise LinealError("invalid_table", detail)

    @abstractmethod
    def cells(self, name: str, most: int | None = None) -> list[Any]:
        """A column's first cells, as plain values."""

    @abstractmethod
    def write(self, file: IO[bytes]) -> None: ...

    @abstractmethod
    def series(self, name: str) -> Any:
        """A column as the caller has it."""

    def categoricals(self) -> Sequence[str]:
        return ()

    def records(self) -> list[Json]:
        rows = zip(*map(self.cells, self.names), strict=True)
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def labels(self) -> list[str]:
        """The columns of text that the service would take for numbers, booleans or dates.

        A categorical says that it holds labels. So do a few recurring ones, such as "1" and "2",
        unless the whole table was read as text.
        """
        heads = {name: {*map(_text, self.cells(name, 100))} - {None} for name in self.names}
        texts = [name for name, head in heads.items() if False not in head]
        categoricals = set(self.categoricals())

        def holds_labels(name: str) -> bool:
            if name in categoricals:
                return any(_MAY_BE_TYPED.search(str(level)) for level in self._levels(name))
            if len(texts) == len(heads) or not _are_like_values(heads[name]):
                return False
            levels = self._levels(name)
            return 0 < len(levels) <= min(_FEW_LEVELS, self.rows / 2) and _are_like_values(levels)

        return [*filter(holds_labels, texts)]

    def _levels(self, name: str) -> set[str | bool | None]:
        return {*map(_text, self.cells(name))} - {None}


def _text(cell: object) -> str | bool | None:
    """False for what is no text."""
    return cell if cell is None or isinstance(cell, str) else False


def _are_like_values(levels: Iterable[object]) -> bool:
    return all(isinstance(level, str) and _LIKE_A_VALUE.fullmatch(level) for level in levels)
