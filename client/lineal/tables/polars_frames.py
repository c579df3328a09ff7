"""Polars' frames."""

from collections.abc import Mapping
from typing import IO, Any

import polars as pl

from lineal.tables.base import Column, FrameKind, Table
from lineal.tables.cells import plain_cells


class Polars(FrameKind):
    def of_columns(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        return pl.DataFrame({name: _series(column) for name, column in columns.items()})

    def of_arrow(self, stream: IO[bytes]) -> pl.DataFrame:
        return pl.read_ipc_stream(stream.read())

    def beside(self, frame: pl.DataFrame, columns: Mapping[str, pl.Series]) -> pl.DataFrame:
        return pl.DataFrame({**columns, **frame.to_dict()})


def _series(column: Column) -> pl.Series:
    if all(cell is None for cell in column.cells):
        return pl.Series(column.cells, dtype=pl.String if column.is_text else pl.Float64)
    return pl.Series(column.cells, strict=False)


class PolarsTable(Table):
    kind = Polars()

    def __init__(self, given: pl.DataFrame | pl.LazyFrame | pl.Series) -> None:
        given = given.collect() if isinstance(given, pl.LazyFrame) else given
        self._frame = given.to_frame() if isinstance(given, pl.Series) else given
        super().__init__(self._frame.columns, len(self._frame))

    def series(self, name: str) -> pl.Series:
        return self._frame.get_column(name)

    def cells(self, name: str, most: int | None = None) -> list[Any]:
        return plain_cells(self.series(name).slice(0, most).to_list())

    def categoricals(self) -> list[str]:
        return [each.name for each in self._frame if each.dtype in (pl.Categorical, pl.Enum)]

    def write(self, file: IO[bytes]) -> None:
        columns = {name: self._writable(name) for name in self.names}
        pl.DataFrame(columns).write_parquet(file, compression="snappy", statistics=False)

    def _writable(self, name: str) -> pl.Series:
        series = self.series(name)
        if series.dtype == pl.Object:
            return _series(Column(self.cells(name)))
        return series.cast(pl.String) if str(series.dtype).endswith("Int128") else series
