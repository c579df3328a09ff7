"""Tables written out as workbooks and archives. A sheet is its rows, in a list or by number."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import date, time, timedelta
from typing import NamedTuple
from xml.sax.saxutils import escape

import pyarrow as pa
import xlsxwriter
import xlwt


class Merged(NamedTuple):
    value: object
    rows: int
    columns: int = 1


class Percent(float):
    pass


NUMBER_FORMATS = {date: "dd/mm/yyyy", time: "hh:mm", timedelta: "[h]:mm", Percent: "0%"}


def cells_of(rows):
    for at, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
        for place, cell in enumerate(row):
            if cell is not None:
                yield at, place, cell if isinstance(cell, Merged) else Merged(cell, 1)


def xlsx(sheets, hidden_rows=(), hidden_columns=()):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        styles = {
            kind: book.add_format({"num_format": code}) for kind, code in NUMBER_FORMATS.items()
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, column, (value, down, across) in cells_of(rows):
                if down * across > 1:
                    sheet.merge_range(row, column, row + down - 1, column + across - 1, None)
                sheet.write(row, column, value, styles.get(type(value)))
            for row in hidden_rows:
                sheet.set_row(row, options={"hidden": True})
            for column in hidden_columns:
                sheet.set_column(column, column, options={"hidden": True})
    return file.getvalue()


def xls(sheets, hidden_rows=(), hidden_columns=()):
    file, book = io.BytesIO(), xlwt.Workbook()
    styles = {kind: xlwt.easyxf(num_format_str=code) for kind, code in NUMBER_FORMATS.items()}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, (value, down, across) in cells_of(rows):
            style = styles.get(type(value), xlwt.Style.default_style)
            value = value / timedelta(1) if isinstance(value, timedelta) else value
            if down * across > 1:
                sheet.write_merge(row, row + down - 1, column, column + across - 1, value, style)
            else:
                sheet.write(row, column, value, style)
        for line in (*map(sheet.row, hidden_rows), *map(sheet.col, hidden_columns)):
            line.hidden = True
    book.save(file)
    return file.getvalue()


def ods(sheets, hidden_rows=(), hidden_columns=()):
    def element(tag, is_hidden, inside=""):
        visibility = ' table:visibility="collapse"' * is_hidden
        return f"<table:{tag}{visibility}>{inside}</table:{tag}>"

    tables = ""
    for name, rows in sheets.items():
        width = max(map(len, rows))
        columns = (element("table-column", at in hidden_columns) for at in range(width))
        lines = (
            element("table-row", at in hidden_rows, "".join(map(ods_cell, row or [None])))
            for at, row in enumerate(rows)
        )
        tables += f'<table:table table:name="{name}">{"".join([*columns, *lines])}</table:table>'
    return ods_of(tables)


def ods_cell(cell):
    value, down, across = cell if isinstance(cell, Merged) else (cell, 1, 1)
    match value:
        case None:
            return "<table:table-cell/>"
        case bool():
            kind = f'"boolean" office:boolean-value="{str(value).lower()}"'
        case int() | float():
            kind = f'"{"percentage" if type(value) is Percent else "float"}" office:value="{value}"'
        case date():
            kind = f'"date" office:date-value="{value}"'
        case time():
            kind = f'"time" office:time-value="{value:PT%HH%MM%SS}"'
        case timedelta():
            hours, minutes = divmod(value // timedelta(minutes=1), 60)
            kind = f'"time" office:time-value="PT{hours}H{minutes:02}M00S"'
        case _:
            kind = '"string"'
    span = f'table:number-rows-spanned="{down}" table:number-columns-spanned="{across}"'
    text = "".join(f"<text:p>{escape(line)}</text:p>" for line in str(value).split("\n"))
    return f"<table:table-cell office:value-type={kind} {span}>{text}</table:table-cell>"


def ods_of(tables):
    spaces = " ".join(
        f'xmlns:{space}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
        for space in ("office", "table", "text")
    )
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    return zip_of(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
        }
    )


def workbook(**sheets):
    return xlsx(sheets)


def zip_of(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def tar_of(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


WORKBOOKS = {"xlsx": xlsx, "xls": xls, "ods": ods}
PACKERS = {
    "gzip": lambda content: gzip.compress(content, mtime=0),
    "bzip2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0),
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zip_of({"export/table": content}),
    "tar": lambda content: tar_of({"./table": content}),
}
