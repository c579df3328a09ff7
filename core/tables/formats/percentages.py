"""A sheet holds 12% as 0.12. It is read as it is shown, which is also how a CSV of it is saved."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from posixpath import join
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

import polars as pl

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")


def percent_cells(file: IO[bytes], sheet: str) -> dict[int, list[int]]:
    """The rows that are formatted as percentages, by column. Both count from 0."""
    found: dict[int, list[int]] = defaultdict(list)

    def note(tag: str, cell: dict[str, str]) -> None:
        is_percent = tag == "c" and cell.get("s", "0") in styles and cell.get("t", "n") == "n"
        if is_percent and (place := _REFERENCE.fullmatch(cell.get("r", ""))):
            column = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(place[1][::-1]))
            found[column - 1].append(int(place[2]) - 1)

    with ZipFile(file) as book:
        if styles := _percent_styles(book):
            _walk(book, _part_of(book, sheet), note)
    return found


def as_shown(text: pl.Series, rows: Sequence[int]) -> pl.Series:
    is_number = text.cast(pl.Float64, strict=False).is_finite().fill_null(False).to_list()
    rows = [row for row in rows if 0 <= row < len(text) and is_number[row]]
    if not rows:
        return text
    percentages = (f"{Decimal(cell).scaleb(2):f}" for cell in text.gather(rows))
    # A fourth decimal, so that no rule takes 1.234% for thousands.
    shown = [re.sub(r"\.\d{3}$", r"\g<0>0", digits) + "%" for digits in percentages]
    return text.clone().scatter(rows, shown)


def _percent_styles(book: ZipFile) -> set[str]:
    if "xl/styles.xml" not in book.namelist():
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
    return {str(at) for at, code in enumerate(styles) if "%" in _LITERAL.sub("", code)}


def _part_of(book: ZipFile, sheet: str) -> str:
    tags: list[tuple[str, dict[str, str]]] = []
    for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"):
        _walk(book, part, lambda tag, given: tags.append((tag, given)))
    entry = next(given for tag, given in tags if tag == "sheet" and given["name"] == sheet)
    link = next(value for key, value in entry.items() if key.endswith(":id"))
    target = next(given["Target"] for _, given in tags if given.get("Id") == link)
    return join("xl", target).lstrip("/")


def _walk(book: ZipFile, part: str, visit: Callable[[str, dict[str, str]], None]) -> None:
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, given: visit(tag.rpartition(":")[2], given)
    with book.open(part) as xml:
        parser.ParseFile(xml)
