"""What differs between SQLite and PostgreSQL."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from sqlglot import exp

from core.exports.expressions import as_regex
from core.tables.cells.words import SPACES
from core.tables.columns import DecimalMark

_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class Dialect(ABC):
    """Methods take SQL and give SQL. Users' words go through `text` or `name`."""

    sqlglot_name: ClassVar[str]
    title: ClassVar[str]
    most_columns: ClassVar[int]
    greatest: ClassVar[str]
    missing: ClassVar[str]
    """Stands for a missing number, since NULL stands for a cell that cannot be read."""
    fence: ClassVar[str]
    """Keeps a subquery's columns from being worked out again at each mention."""

    def text(self, text: str) -> str:
        return exp.Literal.string(text).sql(self.sqlglot_name)

    def name(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.sqlglot_name)

    def number(self, number: float) -> str:
        return "NULL" if math.isnan(number) else repr(float(number))

    def largest(self, numbers: list[str]) -> str:
        return f"{self.greatest}({', '.join(numbers)})"

    @abstractmethod
    def identity(self, name: str) -> bytes:
        """Equal for two names that the database cannot tell apart."""

    @abstractmethod
    def trimmed(self, cell: str) -> str:
        """Any cell as text that compares byte by byte. NULL is empty."""

    def lowered(self, cell: str) -> str:
        """Like `trimmed`, with only its ASCII letters lowered."""
        return f"lower({self.trimmed(cell)})"

    @abstractmethod
    def matches(self, text: str, globs: Sequence[str]) -> str: ...

    @abstractmethod
    def plain_number(self, cell: str, decimal: DecimalMark) -> tuple[str, str]:
        """Whether a cell is a number, typed or written in bare digits; and that number."""

    @abstractmethod
    def calendar_text(self, cell: str) -> str:
        """Like `lowered`, with a typed date or time in ISO 8601."""

    @abstractmethod
    def microseconds(self, text: str, local_clock: bool) -> str:
        """Since 1970, of a lowered ISO 8601 date. NULL for any other text."""


class SQLite(Dialect):
    sqlglot_name, title, most_columns = "sqlite", "SQLite", 2_000
    greatest, missing, fence = "max", "'gap'", "LIMIT -1 OFFSET 0"

    def identity(self, name: str) -> bytes:
        return name.encode().lower()

    def trimmed(self, cell: str) -> str:
        whole = f"CAST({cell} AS INTEGER)"  # The level 2 is not written 2.0.
        value = f"iif(typeof({cell}) = 'real' AND {cell} = {whole}, {whole}, {cell})"
        spaces = ", ".join(str(ord(space)) for space in SPACES)
        return f"trim(coalesce({value}, ''), char({spaces}))"

    def matches(self, text: str, globs: Sequence[str]) -> str:
        return "(" + " OR ".join(f"{text} GLOB {self.text(glob)}" for glob in globs) + ")"

    def plain_number(self, cell: str, decimal: DecimalMark) -> tuple[str, str]:
        if decimal == ",":  # A point may group thousands, and is made unreadable.
            pointed = f"replace(replace({cell}, '.', '?'), ',', '.')"
            cell = f"iif(typeof({cell}) = 'text', {pointed}, {cell})"
        # The comparison converts text only if the whole of it is a number.
        return f"CAST({cell} AS NUMERIC) = {cell}", f"CAST({cell} AS REAL)"

    def calendar_text(self, cell: str) -> str:
        return self.lowered(cell)

    def microseconds(self, text: str, local_clock: bool) -> str:
        is_date = self.matches(text, [_DATE, f"{_DATE}[ t][0-9][0-9]:[0-9][0-9]*"])
        # SQLite's own clock stops at milliseconds.
        whole = f"upper(substr({text}, 1, 19) || ltrim(substr({text}, 20), '.0123456789'))"
        if local_clock:  # The clock ends at its minutes, or at its seconds.
            clock = f"substr({text}, 1, iif(substr({text}, 17, 1) = ':', 19, 16))"
            whole = f"iif(strftime('%s', {whole}) IS NULL, NULL, upper({clock}))"
        fraction = f"iif(substr({text}, 20, 1) = '.', round(substr({text}, 20, 7) * 1e6), 0)"
        return f"CASE WHEN {is_date} THEN strftime('%s', {whole}) * 1e6 + {fraction} END"


class PostgreSQL(Dialect):
    sqlglot_name, title, most_columns = "postgres", "PostgreSQL", 1_664
    greatest, missing, fence = "greatest", "CAST('NaN' AS float8)", "OFFSET 0"

    def text(self, text: str) -> str:
        # A backslash in an ordinary string means what a server's setting says it does.
        return exp.ByteString(this=text).sql("postgres") if "\\" in text else super().text(text)

    def number(self, number: float) -> str:
        return f"CAST({super().number(number)} AS float8)"

    def identity(self, name: str) -> bytes:
        return name.encode()[:63].decode(errors="ignore").encode()

    def trimmed(self, cell: str) -> str:
        spaces = "".join(f"\\u{ord(space):04x}" for space in SPACES)
        return f"""btrim(coalesce(CAST({cell} AS text), ''), E'{spaces}') COLLATE "C\""""

    def matches(self, text: str, globs: Sequence[str]) -> str:
        return f"{text} ~ {self.text(f'^{as_regex(globs)}$')}"

    def plain_number(self, cell: str, decimal: DecimalMark) -> tuple[str, str]:
        text = f"CAST({cell} AS text)"
        if decimal == ",":  # A point may group thousands, and is made unreadable.
            is_text = f"CAST(pg_typeof({cell}) AS text) ~ 'text|char'"
            text = f"CASE WHEN {is_text} THEN translate({text}, '.,', '?.') ELSE {text} END"
        digits = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-2]?[0-9]?[0-9])? *$"
        return f"{text} ~ '{digits}'", f"CAST({text} AS float8)"

    def calendar_text(self, cell: str) -> str:
        return self.lowered(f"to_json({cell}) #>> '{{}}'")  # Whatever the session's DateStyle.

    def microseconds(self, text: str, local_clock: bool) -> str:
        clock = "[ t][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]{1,6})?)?"
        zoned = "timestamp" if local_clock else "timestamptz"  # A timestamp drops an offset.
        layouts = [("timestamp", f"({clock})?"), (zoned, f"{clock}(z|[-+][0-9:]{{2,5}})")]
        cases = (
            f"WHEN {text} ~ '^{_DATE}{rest}$' THEN extract(epoch FROM CAST({text} AS {kind}))"
            for kind, rest in layouts
        )
        return f"CAST(CASE {' '.join(cases)} END * 1000000 AS float8)"


DIALECTS = {"sqlite": SQLite(), "postgres": PostgreSQL()}
