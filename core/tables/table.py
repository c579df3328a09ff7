"""A typed table that can be read again and again, part by part."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import IO, Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from core.tables.columns import Column


@dataclass(frozen=True)
class Table:
    """A Parquet file whose row groups are its parts.

    It holds a way to open the file rather than the file, so that it can be sent to other machines.
    """

    open: Callable[[], IO[bytes]]
    columns: Sequence[Column]

    @classmethod
    def at(cls, path: Path, columns: Sequence[Column]) -> Self:
        return cls(partial(pa.OSFile, str(path)), columns)

    @cached_property
    def _metadata(self) -> pq.FileMetaData:
        with self.open() as file:
            return pq.read_metadata(file)

    @cached_property
    def parts(self) -> list[range]:
        """The row numbers in each part."""
        sizes = [self._metadata.row_group(i).num_rows for i in range(self._metadata.num_row_groups)]
        return [range(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]

    @property
    def rows(self) -> int:
        return int(self._metadata.num_rows)

    def read(self, part: int, names: Sequence[str] | None = None) -> pl.DataFrame:
        with self.open() as file:
            parquet = pq.ParquetFile(file, metadata=self._metadata)
            return pl.DataFrame(parquet.read_row_group(part, columns=names, use_threads=False))

    def frames(self, names: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        return (self.read(part, names) for part in range(len(self.parts)))
