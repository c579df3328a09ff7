"""CSV and its relatives. Every cell is read as text."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from core.base import Notice
from core.errors import Fault, InputError
from core.tables.cells.spelling import quoted
from core.tables.formats.blocks import Block, find_blocks
from core.tables.formats.body import data_rows
from core.tables.formats.dialect import CsvDialect, find_delimiter
from core.tables.formats.header import TOP_ROWS, Header, find_header
from core.tables.formats.raw import (
    RawTable,
    check_size,
    check_width,
    part_rows,
    positions,
    table_of,
)
from core.tables.options import ReadAs, ReadLimits, ReadOptions

_SAMPLE_BYTES = 1 << 17
_NAMED_LINES = 5
_LONG_ROW = "\ufdd0"  # A noncharacter, which Unicode sets aside for a program's own marks.


def read_delimited(
    file: IO[bytes], encoding: str, options: ReadOptions, limits: ReadLimits
) -> RawTable:
    start = file.read(_SAMPLE_BYTES).decode(errors="ignore")
    dialect, blocks = find_blocks(file, find_delimiter(start, options.delimiter), limits)
    wanted = TOP_ROWS + (options.header_row or 0)
    top = list(islice(_top_rows(file, blocks, dialect, limits), wanted))
    header = find_header([row for _, row in top], options.header_row, ragged=True)
    check_width(len(header.cells), limits)
    check_size(len(header.cells) * blocks[-1].next_line, limits)  # Once short rows are padded.
    first_line = top[header.body][0] if header.body < len(top) else None
    body = _Body(
        file, dialect, header, _from_line(file, blocks, first_line), options.mark_long_rows
    )
    read_as = ReadAs(
        format="delimited",
        encoding=encoding,
        delimiter=dialect.delimiter,
        quoting=dialect.quoting is not None,
        header_row=header.row,
    )
    return RawTable(
        header.cells, read_as, partial(data_rows, body.batches, header, options), header.notices
    )


def long_rows(batch: pa.Table) -> tuple[pa.Table, dict[int, str]]:
    """The batch without the marks in its last column, and the fault of each marked row."""
    last = batch.num_columns - 1
    is_marked = pc.starts_with(batch[last], _LONG_ROW)
    faults = (cell.removeprefix(_LONG_ROW) for cell in batch[last].filter(is_marked).to_pylist())
    rows = pc.indices_nonzero(is_marked).to_pylist()
    cleared = batch.set_column(last, batch.field(last), pc.if_else(is_marked, "", batch[last]))
    return cleared, dict(zip(rows, faults, strict=True))


def _top_rows(
    file: IO[bytes], blocks: list[Block], dialect: CsvDialect, limits: ReadLimits
) -> Iterator[tuple[int, list[str]]]:
    for block in blocks[:2]:
        for lines_before, row in dialect.rows(block.read(file)):
            check_width(len(row) - 1, limits)
            yield block.line + lines_before, row


def _from_line(file: IO[bytes], blocks: list[Block], line: int | None) -> list[Block]:
    if line is None:
        return []
    first = max(index for index, block in enumerate(blocks) if block.line <= line)
    block = blocks[first]
    lines = io.TextIOWrapper(io.BytesIO(block.read(file)), "latin-1", newline="")
    skipped = sum(map(len, islice(lines, line - block.line)))
    rest = block._replace(start=block.start + skipped, size=block.size - skipped, line=line)
    return [rest, *blocks[first + 1 :]]


@dataclass(frozen=True)
class _Body:
    file: IO[bytes]
    dialect: CsvDialect
    header: Header
    blocks: list[Block]
    marks_long_rows: bool

    def batches(self, notices: list[Notice]) -> Iterator[pa.Table]:
        short = _ShortRows()
        for block in self.blocks:
            data = block.read(self.file)
            if (batch := self._regular_rows(data)) is not None:
                yield batch
                continue
            rows = self._irregular_rows(data, block.line, short)
            while some := list(islice(rows, part_rows(len(self.header.cells)) // 8 + 1)):
                yield table_of([pa.array(cells, pa.string()) for cells in zip(*some, strict=True)])
        if short.count:
            notices.append(short.notice())

    def _regular_rows(self, data: bytes) -> pa.Table | None:
        """Arrow is quick, but takes neither ragged rows nor spaces before a quoted cell."""
        dialect = self.dialect
        padded = rf'(?<![^{re.escape(dialect.delimiter)}\r\n]) +"'.encode()
        if dialect.delimiter == " " or (b'"' in data and b' "' in data and re.search(padded, data)):
            return None
        names = positions(len(self.header.cells))
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=len(data) + 1, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    quote_char='"' if dialect.quoting else False,
                    escape_char=dialect.escape or False,
                    newlines_in_values=True,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        return None

    def _irregular_rows(self, data: bytes, line: int, short: "_ShortRows") -> Iterator[list[str]]:
        width, named_width = len(self.header.cells), self.header.named_width
        for lines_before, row in self.dialect.rows(data):
            is_blank = not "".join(row).strip()
            if is_blank and len(row) < max(width, 2):  # An empty line, not a row of empty cells.
                continue
            if "".join(row[width:]).strip():
                error = self._too_long(row, line + lines_before)
                if not self.marks_long_rows:
                    raise error
                row[width - 1] = _LONG_ROW + error.faults[0].message
            if len(row) < named_width:
                short.add(line + lines_before)
            yield row[:width] + [""] * (width - len(row))

    def _too_long(self, row: list[str], line: int) -> InputError:
        delimiter = self.dialect.delimiter
        cause = (
            f"The row on line {line} has {len(row)} cells, but the header has "
            f"{len(self.header.cells)}: {quoted(delimiter.join(row))}."
        )
        return InputError(
            "ragged_row",
            f"{cause} Put quotation marks around a cell that holds {delimiter!r}, "
            "or set `delimiter` or `header_row`.",
            faults=[Fault(None, None, cause)],
        )


class _ShortRows:
    def __init__(self) -> None:
        self.count = 0
        self.lines: list[int] = []

    def add(self, line: int) -> None:
        self.count += 1
        if self.count <= _NAMED_LINES:
            self.lines.append(line)

    def notice(self) -> Notice:
        lines = ", ".join(f"line {line}" for line in self.lines)
        more = f" and {self.count - _NAMED_LINES:,} more" if self.count > _NAMED_LINES else ""
        message = (
            f"Rows with fewer cells than the header were padded with missing values: {lines}{more}."
        )
        return Notice(code="short_rows", message=message)
