from functools import cached_property
from typing import Annotated

from pydantic import Field

from core.errors import InputError
from core.settings import Options
from core.tables.columns import DateOrder, DecimalMark
from core.tables.options import ReadOptions


class FileOptions(Options):
    """How a file is laid out, for any route that takes one."""

    delimiter: str | None = None
    """For a file: one character, or "tab"."""
    encoding: str | None = None
    """For a file: such as "utf-8" or "shift_jis"."""
    header_row: Annotated[int, Field(ge=0, lt=2**31)] | None = None
    """For a file: the row that holds the column names, from 1. 0 means that there is none."""
    sheet: str | None = None
    """For a file: a sheet's name, or its position from 1."""
    keep_totals: bool = False
    """For a file: read totals, subtotals and closing notes as rows like any other."""

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(ReadOptions.model_fields)))

    @cached_property
    def file_settings(self) -> list[str]:
        return list(self.model_dump(include=set(FileOptions.model_fields), exclude_defaults=True))

    def refuse_without_a_file(self) -> None:
        if self.file_settings:
            raise InputError(
                "invalid_setting",
                f"'{self.file_settings[0]}' applies only to a file. "
                "Leave it out, or give the file's Content-Type, such as text/csv.",
            )


class UploadOptions(FileOptions):
    name: Annotated[str, Field(max_length=200)] | None = None
    """A label for people. Default: the file's name."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: list[str] = Field(default_factory=list)
    """Further spellings of a missing value, such as -200."""
    text: list[str] = Field(default_factory=list)
    """Columns to keep as written, so that 1.10 and 1.1 stay apart."""
    category: list[str] = Field(default_factory=list)
    """Columns of numbers that every model is to read as categories, such as store numbers."""
    inline: bool = False
    """Treat it as a training request's own rows: it is deleted with the models trained on it."""
