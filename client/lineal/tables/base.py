"""What every kind of table can do."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from lineal.answers import Json
from lineal.errors import LinealError
from lineal.tables.cells import column_name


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
