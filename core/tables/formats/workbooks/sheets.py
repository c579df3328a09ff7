"""A sheet becomes a grid of text, and is then read like any other."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import IO

import fastexcel
import polars as pl
import pyarrow as pa

from core.base import Notice
from core.errors import InputError, LinealError, did_you_mean
from core.tables.cells.spelling import quoted
from core.tables.formats.body import data_rows
from core.tables.formats.header import TOP_ROWS, find_header
from core.tables.formats.packing import DAMAGE
from core.tables.formats.raw import RawTable, check_width, no_rows, table_of, unreadable
from core.tables.formats.workbooks import ods, xls, xlsx
from core.tables.formats.workbooks.formatting import Formatting, Grid
from core.tables.options import Format, ReadAs, ReadLimits, ReadOptions

# A time or a duration is stored as a moment just after the workbook's first day.
_FIRST_DAYS = (datetime(1899, 12, 31), datetime(1904, 1, 1))
_LONGEST_CLOCK = timedelta(days=59)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_TELLING_PARTS: dict[str, Format] = {"xl/workbook.xml": "xlsx", "content.xml": "ods"}
# Each checks a workbook's size, and gives the way to a sheet's formatting.
_SURVEYS = {"xlsx": xlsx.survey, "xls": xls.survey, "ods": ods.survey}


def workbook_format(file: IO[bytes]) -> Format | None:
    file.seek(0)
    start, parts = file.read(4), list[str]()
    if start == b"PK\x03\x04":
        with suppress(*DAMAGE), zipfile.ZipFile(file) as archive:  # Unpacking reports it.
            parts = list(xlsx.parts_of(archive))
    file.seek(0)
    if "xl/workbook.bin" in parts:
        raise unreadable("The file is an xlsb workbook. Save it as xlsx.")
    if start == _COMPOUND_FILE:
        return "xls"
    return next((kind for part, kind in _TELLING_PARTS.items() if part in parts), None)


def read_sheet(file: IO[bytes], kind: Format, options: ReadOptions, limits: ReadLimits) -> RawTable:
    with _reporting_damage(kind):
        formatting_of = _SURVEYS[kind](file, limits)
        file.seek(0)
        book = fastexcel.read_excel(file.read())
        name, notices = _choose_sheet(book, options.sheet)
        formatting = formatting_of(name)
        grid = _grid(book, name, formatting, limits)
    wanted = TOP_ROWS + (options.header_row or 0)
    top = zip(*(cells.head(wanted) for cells in grid.values()), strict=True)
    header = find_header(list(top), options.header_row, ragged=False)
    left, height = min(grid), len(grid[min(grid)])
    notices += formatting.hidden(range(header.body, height), range(left, left + len(header.cells)))
    unmerged = formatting.unmerged(grid, header.body, limits).values()
    columns = []
    for title, cells in zip(header.cells, unmerged, strict=False):
        cells = cells[header.body :]
        typed = _typed_in_doubt(cells)
        columns.append(cells if typed or options.keeps_text(title) else _unmistakable(cells))
        if typed and not (options.keeps_text(title) or options.decimal or options.keep_types):
            message = (
                f"In '{title}', the point in the text {quoted(typed)} could separate thousands. "
                "If it does, set `decimal` to ','."
            )
            notices.append(Notice(code="assumed_decimal", column=title, message=message))
    body = table_of([cells.to_arrow().cast(pa.string()) for cells in columns])
    return RawTable(
        header.cells,
        ReadAs(format=kind, sheet=name, header_row=header.row),
        partial(data_rows, lambda _: [body], header, options),
        [*header.notices, *notices],
    )


@contextmanager
def _reporting_damage(kind: Format) -> Iterator[None]:
    try:
        yield
    except (LinealError, MemoryError):
        raise
    except BaseException as error:
        # The readers fail in many ways on damage, and Rust's panics are not Exceptions.
        if not (isinstance(error, Exception) or type(error).__name__ == "PanicException"):
            raise
        raise unreadable(
            f"The file is not an {kind} workbook that can be read: it is damaged, or has a "
            "password. Save it again without one, or save the sheet as CSV."
        ) from error


def _choose_sheet(book: fastexcel.ExcelReader, given: str | None) -> tuple[str, list[Notice]]:
    """The one asked for, or else the first that is not hidden, empty or a mere cover."""
    names = book.sheet_names
    if given is not None:
        known = {str(position): name for position, name in enumerate(names, start=1)}
        known |= {name.strip().casefold(): name for name in names}
        if given.strip().casefold() not in known:
            raise InputError(
                "invalid_setting",
                f"The workbook has no `sheet` {quoted(given)}.{did_you_mean(given, names)} "
                f"Its sheets are: {', '.join(map(quoted, names[:20]))}.",
            )
        return known[given.strip().casefold()], []
    if len(names) == 1:
        return names[0], []
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    shapes = {s.name: (s.height, s.width) for s in sheets if s.height and s.visible == "visible"}
    if not shapes:
        raise no_rows()
    tables = [name for name, (height, width) in shapes.items() if height > 2 and width > 1]
    chosen = (tables or list(shapes))[0]
    others = ", ".join([quoted(name) for name in shapes if name != chosen][:20])
    message = f"Only sheet {quoted(chosen)} was read. Set `sheet` for another: {others}."
    return chosen, [Notice(code="other_sheets", message=message)] if others else []


def _grid(
    book: fastexcel.ExcelReader, name: str, formatting: Formatting, limits: ReadLimits
) -> Grid:
    """As text the reader rounds numbers to nine places, so they are read a second time."""
    texts, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        for dtype in ("string", "float")
    )
    check_width(texts.width, limits)
    grid = {}
    for text, number, place in zip(
        texts.to_polars(), numbers.to_polars(), texts.selected_columns, strict=True
    ):
        written = text.cast(pl.Float64, strict=False)
        text = number.cast(pl.String).zip_with((written != number).fill_null(False), text)
        at = place.absolute_index
        grid[at] = _with_clocks(formatting.as_shown(at, text)).fill_null("")
    return grid


def _with_clocks(text: pl.Series) -> pl.Series:
    moments = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    if moments.null_count() == len(moments):
        return text
    for first_day in _FIRST_DAYS:
        if moments.is_between(first_day, first_day + _LONGEST_CLOCK).all():
            hours = (moments - first_day).dt.total_hours().cast(pl.String).str.zfill(2)
            return (hours + moments.dt.strftime(":%M:%S%.f")).zip_with(moments.is_not_null(), text)
    return text


def _typed_in_doubt(text: pl.Series) -> str | None:
    """Such as 406.700, if all points stand so. Only text can end in a spare zero."""
    pointed = text.filter(text.str.contains(".", literal=True))
    if not pointed.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$").all():
        return None
    return next(iter(pointed.filter(pointed.str.ends_with("0"))), None)


def _unmistakable(text: pl.Series) -> pl.Series:
    """In a column of real numbers, 1.234 becomes 1.2340, which no rule takes for thousands."""
    numbers = text.cast(pl.Float64, strict=False).count()
    if numbers <= (text != "").sum() / 2 or text.str.contains(",", literal=True).any():
        return text
    return text.str.replace(r"^(-?\d{1,3}\.\d{3})$", "${1}0")
