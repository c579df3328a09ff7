"""What a caller may say about a file, how much is read at most, and what reading reports."""

from typing import Annotated, Literal, TypeAlias

from pydantic import ConfigDict, Field

from core.base import FrozenModel, Notice
from core.tables.cells.words import level_key
from core.tables.columns import Column, DateOrder, DecimalMark

Format: TypeAlias = Literal["delimited", "xlsx", "xls", "ods", "parquet", "arrow", "json", "jsonl"]
Compression: TypeAlias = Literal["gzip", "bzip2", "xz", "zstd", "zip", "tar"]
SHEET_FORMATS = ("xlsx", "xls", "ods")


class ReadOptions(FrozenModel):
    """Each overrides what would be inferred from the file."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    delimiter: str | None = None
    """One character, or "tab"."""
    encoding: str | None = None
    """Such as "utf-8" or "shift_jis"."""
    header_row: Annotated[int, Field(ge=0)] | None = None
    """The row that holds the column names, from 1. 0 means that there is none."""
    sheet: str | None = None
    """A sheet's name, or its position from 1."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: list[str] = Field(default_factory=list)
    """Further spellings of a missing value, such as "-200"."""
    text: list[str] = Field(default_factory=list)
    """Columns whose cells are kept as written, whatever they look like."""
    date_orders: dict[str, DateOrder] = Field(default_factory=dict)
    """`date_order` for single columns."""
    keep_totals: bool = False
    """Totals, subtotals and closing notes are rows like any other."""
    keep_blank_rows: bool = False
    """For an answer that must line up with the file. Those after the last data still go."""
    mark_long_rows: bool = False
    """A row with too many cells is not refused, but marked: see `long_rows`."""
    keep_types: bool = False
    """Parquet and Arrow columns stay in the file's own types, whatever those are."""
    lists: list[str] = Field(default_factory=list)
    """Columns that are known to hold lists, so that one record of them is not taken for a table."""

    def keeps_text(self, name: str) -> bool:
        return level_key(name) in map(level_key, self.text)


class ReadLimits(FrozenModel):
    max_bytes: int = 2 << 30
    """The size of a file, also once it is unpacked."""
    max_columns: int = 10_000
    max_json_depth: int = 32
    max_row_bytes: int = 16 << 20
    max_sheet_cells: int = 20_000_000
    """Rows times columns of a spreadsheet, which is held in memory whole."""


class ReadAs(FrozenModel):
    """What was assumed or given. A field that does not apply to the file is null."""

    format: Format
    compression: Compression | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quoting: bool | None = None
    """False where quotation marks were taken as plain text."""
    header_row: int | None = None
    sheet: str | None = None
    decimal: DecimalMark = "."
    date_order: DateOrder | None = None
    missing: list[str] = Field(default_factory=list)


class TableInfo(FrozenModel):
    rows: int
    columns: list[Column]
    read_as: ReadAs
    warnings: list[Notice]
