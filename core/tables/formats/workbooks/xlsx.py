"""The formatting of an xlsx workbook."""

import re
from collections.abc import Callable
from functools import partial
from posixpath import join
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile, ZipInfo

from core.tables.formats.workbooks.formatting import Formatting, is_percent
from core.tables.formats.workbooks.size import check_zipped_size, chunks, column_number
from core.tables.options import ReadLimits

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_MERGED_OR_HIDDEN = re.compile(rb"""mergeCell\s|hidden=["'][1t]""")


def survey(file: IO[bytes], limits: ReadLimits) -> Callable[[str], Formatting]:
    check_zipped_size(file, limits)
    return partial(_formatting, file, limits)


def parts_of(book: ZipFile) -> dict[str, ZipInfo]:
    """Their names are not case-sensitive, and some programs write them as Windows paths."""
    return {part.filename.lower().replace("\\", "/"): part for part in book.infolist()}


def _formatting(file: IO[bytes], limits: ReadLimits, sheet: str) -> Formatting:
    found = Formatting()

    def note(tag: str, given: dict[str, str]) -> None:
        if tag == "c":
            if given.get("s", "0") in styles and given.get("t", "n") == "n":
                for row, column in _places(given.get("r", "")):
                    found.percentages[column].append(row)
        elif tag == "mergeCell" and len(ends := _places(given["ref"])) == 2:
            (top, left), (bottom, right) = ends
            found.merged.append((range(top, bottom + 1), range(left, right + 1)))
        elif given.get("hidden") in ("1", "true"):
            if tag == "row" and "r" in given:
                found.hidden_rows.append(range(int(given["r"]) - 1, int(given["r"])))
            elif tag == "col":
                found.hidden_columns.append(range(int(given["min"]) - 1, int(given["max"])))

    with ZipFile(file) as book:
        styles, part = _percent_styles(book), _part_of(book, sheet)
        # Walking a sheet is slow, and most have nothing to note.
        if styles or any(map(_MERGED_OR_HIDDEN.search, chunks(book, parts_of(book)[part], limits))):
            _walk(book, part, note)
    return found


def _places(references: str) -> list[tuple[int, int]]:
    return [
        (int(row) - 1, column_number(letters.encode()) - 1)
        for letters, row in _REFERENCE.findall(references)
    ]


def _percent_styles(book: ZipFile) -> set[str]:
    if "xl/styles.xml" not in parts_of(book):
        return set()
    codes, styles = dict(_BUILT_IN), list[str]()

    def note(tag: str, given: dict[str, str]) -> None:
        if tag == "numFmt" and not styles:  # Later ones are for conditional formats.
            codes[given.get("numFmtId", "")] = given.get("formatCode", "")
        elif tag == "cellXfs":  # The styles before it are not those of cells.
            styles.clear()
        elif tag == "xf":
            styles.append(codes.get(given.get("numFmtId", ""), ""))

    _walk(book, "xl/styles.xml", note)
    return {str(at) for at, code in enumerate(styles) if is_percent(code)}


def _part_of(book: ZipFile, sheet: str) -> str:
    tags: list[tuple[str, dict[str, str]]] = []
    for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"):
        _walk(book, part, lambda tag, given: tags.append((tag, given)))
    entry = next(given for tag, given in tags if tag == "sheet" and given["name"] == sheet)
    link = next(value for key, value in entry.items() if key.endswith(":id"))
    target = next(given["Target"] for _, given in tags if given.get("Id") == link)
    return join("xl", target).lstrip("/").lower()


def _walk(book: ZipFile, part: str, visit: Callable[[str, dict[str, str]], None]) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, given: visit(tag.rpartition(":")[2], given)
    with book.open(parts_of(book)[part]) as xml:
        parser.ParseFile(xml)
