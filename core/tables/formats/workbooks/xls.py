"""The size and formatting of an xls workbook, as Excel wrote them until 2003."""

import io
from collections.abc import Callable
from typing import IO

import xlrd

from core.tables.formats.raw import check_unpacked
from core.tables.formats.workbooks.formatting import Formatting, is_percent
from core.tables.formats.workbooks.size import check_extent
from core.tables.options import ReadLimits


def survey(file: IO[bytes], limits: ReadLimits) -> Callable[[str], Formatting]:
    content, sheets, size = file.read(), {}, 0
    book = xlrd.open_workbook(
        file_contents=content,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        logfile=io.StringIO(),
    )
    percent = [
        is_percent(book.format_map[style.format_key].format_str or "") for style in book.xf_list
    ]
    for sheet in book:
        found = sheets[sheet.name] = Formatting(
            merged=[(range(*ends[:2]), range(*ends[2:])) for ends in sheet.merged_cells],
            hidden_rows=[range(n, n + 1) for n, row in sheet.rowinfo_map.items() if row.hidden],
            hidden_columns=[range(n, n + 1) for n, col in sheet.colinfo_map.items() if col.hidden],
        )
        check_extent(sheet.nrows, sheet.ncols, limits)
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind == xlrd.XL_CELL_TEXT:  # Stored once, however often it is used.
                    size += len(sheet.cell_value(row, column))
                elif kind == xlrd.XL_CELL_NUMBER and percent[sheet.cell_xf_index(row, column)]:
                    found.percentages[column].append(row)
        check_unpacked(size, len(content), limits)
        book.unload_sheet(sheet.name)
    return lambda name: sheets.get(name, Formatting())
