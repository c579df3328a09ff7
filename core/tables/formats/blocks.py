"""Cutting delimited text into blocks of whole rows, so that no quotation mark can swallow one."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from core.tables.formats.dialect import CsvDialect
from core.tables.formats.raw import row_too_long, unreadable
from core.tables.options import ReadLimits

_BLOCK = 4 << 20


class Block(NamedTuple):
    start: int
    size: int
    line: int
    """The number of its first line, from 1."""
    next_line: int

    def read(self, file: IO[bytes]) -> bytes:
        file.seek(self.start)
        return file.read(self.size)


class _BadQuoteError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def find_blocks(
    file: IO[bytes], delimiter: str, limits: ReadLimits
) -> tuple[CsvDialect, list[Block]]:
    """The first way of quoting that makes sense of the whole file, and its blocks that way."""
    bad_line = 0
    for quoting in ("doubled", "backslash", None, "loose"):
        dialect = CsvDialect(delimiter, quoting)
        try:
            blocks = list(_blocks(file, dialect, limits))
        except _BadQuoteError as error:
            bad_line = error.line
            continue
        if quoting or _quotes_are_text(file, blocks, delimiter.encode()):
            return dialect, blocks
    raise unreadable(
        f"A quotation mark on line {bad_line} opens a cell and never closes it. "
        'Close it, and write a quotation mark inside a cell as "".'
    )


def _blocks(file: IO[bytes], dialect: CsvDialect, limits: ReadLimits) -> Iterator[Block]:
    start, line, size = 0, 1, _BLOCK
    file.seek(0)
    while data := file.read(size):
        last = len(data) < size
        end = _end_of_rows(data + b"\n" if last else data.removesuffix(b"\r"), dialect)
        if end:
            data = data[:end]
            block = Block(start, len(data), line, line + _count_lines(data))
            yield block
            start, line, size = start + block.size, block.next_line, _BLOCK
        elif last or size >= limits.max_row_bytes:
            if last or b"\n" in data or b"\r" in data:
                raise _BadQuoteError(line)
            raise row_too_long(f"Line {line}", limits)
        else:
            size *= 2
        file.seek(start)


def _end_of_rows(data: bytes, dialect: CsvDialect) -> int:
    if dialect.quoting and b'"' in data:
        match = dialect.whole_rows().match(data)
        return match.end() if match else 0
    newline = data.rfind(b"\n")
    return max(newline, data.rfind(b"\r", newline + 1)) + 1


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
        ends[-1] |= codes[-1] == ord("\r")
    return int(np.count_nonzero(ends))


def _quotes_are_text(file: IO[bytes], blocks: list[Block], delimiter: bytes) -> bool:
    """Whether the file was written with no quoting: few lines look quoted, and all still fit."""
    mark = re.escape(delimiter)
    quoted_cell = re.compile(rb'(?:^|%b)"[^"]*"(?:%b|$)' % (mark, mark))
    lines = look_quoted = widest = widest_with_quotes = 0
    for block in blocks:
        for line in block.read(file).splitlines():
            lines += 1
            if b'"' in line:
                look_quoted += bool(quoted_cell.search(line))
                widest_with_quotes = max(widest_with_quotes, line.count(delimiter))
            else:
                widest = max(widest, line.count(delimiter))
    return widest_with_quotes <= widest and look_quoted <= max(1, lines / 10)
