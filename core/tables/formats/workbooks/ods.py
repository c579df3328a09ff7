"""The size and formatting of an OpenDocument spreadsheet."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from core.tables.formats.raw import check_unpacked
from core.tables.formats.workbooks.formatting import Formatting
from core.tables.formats.workbooks.size import check_extent, check_zipped_size
from core.tables.options import ReadLimits

_TIME = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def survey(file: IO[bytes], limits: ReadLimits) -> Callable[[str], Formatting]:
    check_zipped_size(file, limits)
    walk, parser = _Walk(file.seek(0, os.SEEK_END), limits), expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = walk.element, walk.text
    with ZipFile(file) as book, book.open("content.xml") as xml:
        parser.ParseFile(xml)
    return walk.sheets.__getitem__


class _Walk:
    """A row, a cell or a space may be written once and marked as repeated a million times."""

    def __init__(self, packed: int, limits: ReadLimits) -> None:
        self.sheets: dict[str, Formatting] = defaultdict(Formatting)
        self._packed, self._limits, self._size, self._width = packed, limits, 0, 0
        self._sheet, self._rows, self._columns = Formatting(), range(0), range(0)

    def element(self, tag: str, given: dict[str, str]) -> None:
        is_hidden = given.get("table:visibility", "visible") != "visible"
        match tag:
            case "table:table":
                self._sheet = self.sheets[given.get("table:name", "")]
                self._rows, self._columns, self._width = range(0), range(0), 0
            case "table:table-column":
                self._columns = _span(self._columns.stop, given, "columns-repeated")
                self._sheet.hidden_columns += [self._columns] * is_hidden
            case "table:table-row":
                self._rows, self._columns = _span(self._rows.stop, given, "rows-repeated"), range(0)
                self._sheet.hidden_rows += [self._rows] * is_hidden
            case "table:table-cell" | "table:covered-table-cell":
                self._columns = _span(self._columns.stop, given, "columns-repeated")
                if "office:value-type" in given:
                    self._cell(given)
            case "text:s":
                self._grow(int(given.get("text:c", 1)))

    def text(self, text: str) -> None:
        self._grow(len(text))

    def _cell(self, given: dict[str, str]) -> None:
        sheet, rows, columns = self._sheet, self._rows, self._columns
        self._width = max(self._width, columns.stop)
        check_extent(rows.stop, self._width, self._limits)
        self._grow(1 + len(given.get("office:string-value", "")))
        if given["office:value-type"] == "percentage":
            for column in columns:
                sheet.percentages[column] += rows
        elif time := _TIME.fullmatch(given.get("office:time-value", "")):
            for column in columns:
                sheet.times[column] |= dict.fromkeys(rows, time.expand(r"\1\2:\3:\4"))
        down = _span(rows.start, given, "rows-spanned")
        across = _span(columns.start, given, "columns-spanned")
        if len(down) > 1 or len(across) > 1:
            sheet.merged.append((down, across))

    def _grow(self, length: int) -> None:
        self._size += max(length, 0) * len(self._rows) * len(self._columns)
        check_unpacked(self._size, self._packed, self._limits)


def _span(start: int, given: dict[str, str], count: str) -> range:
    return range(start, start + int(given.get(f"table:number-{count}", 1)))
