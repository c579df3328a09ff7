from typing import Annotated

from pydantic import Field

from core.settings import Options
from core.tables.columns import DateOrder, DecimalMark
from core.tables.options import ReadOptions


class UploadOptions(Options):
    name: Annotated[str, Field(max_length=200)] | None = None
    """A label for people. Default: the file's name."""
    delimiter: str | None = None
    """One character, or "tab"."""
    encoding: str | None = None
    """Such as "utf-8" or "shift_jis"."""
    header_row: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    """The row that holds the column names, from 1. 0 means that there is none."""
    sheet: str | None = None
    """A sheet's name, or its position from 1."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: list[str] = Field(default_factory=list)
    """Further spellings of a missing value, such as -200."""
    text: list[str] = Field(default_factory=list)
    """Columns to keep as written, so that 1.10 and 1.1 stay apart."""

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(exclude={"name"}))
