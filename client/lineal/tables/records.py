"""A list of dicts. A key that only some of them have is a missing value in the others."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import IO, Any

from lineal.tables.base import Table
from lineal.tables.cells import plain_cells


class Records(Table):
    def __init__(self, records: Iterable[Mapping[Any, Any]]) -> None:
        self._records = list(records)
        for at, record in enumerate(self._records):
            if not isinstance(record, Mapping):
                kind = type(record).__name__
                raise TypeError(f"Row {at} is a {kind}. Give a dict of column names and values.")
        keys = dict.fromkeys(chain.from_iterable(self._records))
        super().__init__(keys, len(self._records))
        self._keys = dict(zip(self.names, keys, strict=True))

    def cells(self, name: str, most: int | None = None) -> list[Any]:
        key = self._keys[name]
        return plain_cells([record.get(key) for record in self._records[:most]])

    def series(self, name: str) -> list[Any]:
        return self.cells(name)

    def write(self, file: IO[bytes]) -> None:
        from lineal.tables import arrow  # Late: a few records go as JSON, and never need it.

        columns = {name: arrow.of_cells(self.cells(name)) for name in self.names}
        arrow.write(file, columns, self.rows)
