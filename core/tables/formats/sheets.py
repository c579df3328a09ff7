"""Excel workbooks. A sheet becomes a grid of text, and is then read like any other."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import IO
from xml.parsers.expat import ExpatError

import fastexcel
import polars as pl
import pyarrow as pa

from core.base import Notice
from core.errors import InputError, did_you_mean
from core.tables.cells.spelling import quoted
from core.tables.formats.body import data_rows
from core.tables.formats.header import TOP_ROWS, find_header
from core.tables.formats.percentages import as_shown, percent_cells
from core.tables.formats.raw import (
    RawTable,
    check_width,
    no_rows,
    table_of,
    unreadable,
)
from core.tables.formats.workbook_size import check_workbook_size
from core.tables.options import ReadAs, ReadLimits, ReadOptions

# A time or a duration is stored as a moment just after the workbook's first day.
_FIRST_DAYS = (datetime(1899, 12, 31), datetime(1904, 1, 1))
_LONGEST_CLOCK = timedelta(days=59)


def read_sheet(file: IO[bytes], options: ReadOptions, limits: ReadLimits) -> RawTable:
    with _reporting_damage():
        check_workbook_size(file, limits)
        file.seek(0)
        book = fastexcel.read_excel(file.read())
        name, notices = _choose_sheet(book, options.sheet)
        grid = _grid(book, name, percent_cells(file, name))
    check_width(len(grid), limits)
    top = zip(*(cells.head(TOP_ROWS + (options.header_row or 0)) for cells in grid), strict=True)
    header = find_header(list(top), options.header_row, ragged=False)
    header.notices.extend(notices)
    columns = [
        cells[header.body :] if options.keeps_text(title) else _unmistakable(cells[header.body :])
        for title, cells in zip(header.cells, grid, strict=False)
    ]
    body = table_of([cells.to_arrow().cast(pa.string()) for cells in columns])
    read_as = ReadAs(format="xlsx", sheet=name, header_row=header.row)
    return RawTable(
        header.cells, read_as, lambda notices: data_rows(lambda _: [body], header, options, notices)
    )


@contextmanager
def _reporting_damage() -> Iterator[None]:
    damage = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
    misread = (fastexcel.FastExcelError, ExpatError, KeyError, StopIteration)
    try:
        yield
    except BaseException as error:
        # The reader is written in Rust, whose panics are not Exceptions.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (*damage, *misread))):
            raise
        raise unreadable(
            "The file is a zip archive, but not an xlsx workbook that can be read. "
            "Save the workbook again, or unzip the table and send that."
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
    book: fastexcel.ExcelReader, name: str, percentages: Mapping[int, list[int]]
) -> list[pl.Series]:
    """As text the reader rounds numbers to nine places, so they are read a second time."""
    texts, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        for dtype in ("string", "float")
    )
    grid = []
    for text, number, place in zip(
        texts.to_polars(), numbers.to_polars(), texts.selected_columns, strict=True
    ):
        written = text.cast(pl.Float64, strict=False)
        text = number.cast(pl.String).zip_with((written != number).fill_null(False), text)
        if rows := percentages.get(place.absolute_index):
            text = as_shown(text, rows)
        grid.append(_with_clocks(text).fill_null(""))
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


def _unmistakable(text: pl.Series) -> pl.Series:
    """In a column of real numbers, 1.234 becomes 1.2340, which no rule takes for thousands."""
    numbers = text.cast(pl.Float64, strict=False).count()
    if numbers <= (text != "").sum() / 2 or text.str.contains(",", literal=True).any():
        return text
    return text.str.replace(r"^(-?\d{1,3}\.\d{3})$", "${1}0")
