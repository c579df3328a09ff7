"""How a delimited file is written: what parts its cells, and what its quotation marks mean."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeAlias

from core.errors import InputError
from core.tables.cells.numbers import number_readings
from core.tables.cells.spelling import quoted

# How a quotation mark is written inside a quoted cell; "loose" lets text follow the closing one.
Quoting: TypeAlias = Literal["doubled", "backslash", "loose"]

# Where two fit equally, the earlier wins: commas are the likeliest to be part of a cell.
_DELIMITERS = ("\t", ";", "|", ",")
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECLARED = re.compile(r'"?sep=([\t;|,:^~])"?[\r\n]')
_SAMPLE_ROWS = 200

csv.field_size_limit(2**31 - 1)  # The length of a row has a limit of its own.


@dataclass(frozen=True)
class CsvDialect:
    delimiter: str
    quoting: Quoting | None = "doubled"

    @property
    def escape(self) -> str | None:
        return "\\" if self.quoting == "backslash" else None

    def rows(self, data: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each row, after the number of lines that came before it."""
        reader = csv.reader(
            io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        lines = 0
        for row in reader:
            yield lines, row
            lines = reader.line_num

    def whole_rows(self) -> re.Pattern[bytes]:
        """Matches as many well-quoted rows as there are."""
        mark = re.escape(self.delimiter)
        quoted_cell = {
            "doubled": r'"[^"]*+(?:""[^"]*+)*+"',
            "backslash": r'"(?:[^"\\]++|\\[\s\S]|"")*+"',
            "loose": rf'"(?:[^"]++|"")*+"|"(?:[^"\r\n]++|"")*+"[^{mark}\r\n]*+',
        }[self.quoting or "doubled"]
        padding = "" if self.delimiter == " " else " *+"
        cell = rf'(?: *+(?:{quoted_cell}){padding}|(?! *")[^{mark}\r\n]*+)'
        unquoted_cells = rf'(?:[^"\r\n]*{mark})?+'  # Passed over in one step, for speed.
        row = rf"(?:{unquoted_cells}{cell}{mark})*+{unquoted_cells}{cell}"
        return re.compile(rf"(?:{row}(?:\r\n?|\n))*+".encode())


def find_delimiter(start: str, given: str | None) -> str:
    """The delimiter that cuts the most rows into the same number of cells."""
    if given is not None:
        return _checked(given)
    if declared := _DECLARED.match(start):
        return declared[1]
    lines = [line.strip() for line in start.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    if lines[1:] and set(lines[0]).isdisjoint(_DELIMITERS) and _all_numbers(lines[1:]):
        return ";" if "," in start else ","  # One column, whose commas belong to its numbers.
    delimiter = _likeliest(start)
    if delimiter not in start and _is_aligned_numbers(lines):
        return " "
    return delimiter


def _likeliest(start: str) -> str:
    present = [delimiter for delimiter in _DELIMITERS if delimiter in start]
    fits = {delimiter: _fit(CsvDialect(delimiter), start) for delimiter in present}
    return max(fits, key=fits.__getitem__) if any(fits.values()) else ","


def _fit(dialect: CsvDialect, start: str) -> float:
    rows = [row for _, row in islice(dialect.rows(start.encode()), _SAMPLE_ROWS) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (widths.total() <= len(rows) / 2 and len(rows[0]) == len(rows[-1]) == 1):
        return 0
    # Rows of another width count for half, so that a ragged file still shows its delimiter.
    return (max(widths.values()) + widths.total()) / len(rows) + (len(rows[0]) > 1) / 10


def _is_aligned_numbers(lines: list[str]) -> bool:
    rows = [line.split() for line in lines]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
        return False
    return 2 * sum(bool(number_readings(cell)) for cell in rows[-1]) > len(rows[-1])


def _all_numbers(cells: Iterable[str]) -> bool:
    return all(" " not in cell and number_readings(cell) for cell in cells)


def _checked(given: str) -> str:
    delimiter = _DELIMITER_NAMES.get(given.lower(), given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\\\r\n\0':
        raise InputError(
            "invalid_setting",
            f"{quoted(given)} cannot be a `delimiter`. Give one ASCII character, or 'tab'.",
        )
    return delimiter
