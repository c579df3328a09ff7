"""Predictions as an xlsx workbook, in which text is never a formula or a link."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import xlsxwriter

from app.predictions.bulk.batches import Batch
from app.predictions.bulk.kept import free_names, json_values
from app.predictions.bulk.spreadsheet import as_cell
from core.errors import LimitError
from core.tables.cells.numbers import LARGEST_EXACT

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767


def write_workbook(file: IO[bytes], batches: Iterable[Batch], scratch: Path) -> None:
    options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("predictions")
        for row, values in enumerate(_rows(batches)):
            for column, value in enumerate(values):
                if isinstance(value, int | float) and abs(value) <= LARGEST_EXACT:
                    failed = sheet.write(row, column, value)
                else:
                    failed = value is not None and sheet.write_string(row, column, as_cell(value))
                if failed:
                    raise _too_large()


def _rows(batches: Iterable[Batch]) -> Iterator[Sequence[object]]:
    rows = 1
    for at, batch in enumerate(batches):
        table = batch.table()
        if (rows := rows + len(table)) > _ROWS:
            raise _too_large()
        if not at:
            yield free_names(batch.kept, table.columns) + table.columns
        yield from zip(*map(json_values, batch.kept.values()), *table, strict=True)


def _too_large() -> LimitError:
    return LimitError(
        "too_large",
        f"A sheet holds at most {_ROWS - 1:,} rows, {_COLUMNS:,} columns and {_CHARACTERS:,} "
        "characters in a cell. Ask for CSV or Parquet.",
    )
