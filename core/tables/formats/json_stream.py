"""The records of a JSON array or of JSON Lines, one at a time."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NoReturn

from core.errors import InputError, LimitError
from core.tables.formats.raw import row_too_long, unreadable
from core.tables.options import ReadLimits

_CHUNK = 1 << 20
_AS_RECORDS = " If it holds the whole table, send an array of records or JSON Lines."
_SPACE = re.compile(r"[ \t\r\n]*")


class JsonStream:
    def __init__(self, file: IO[bytes], limits: ReadLimits) -> None:
        file.seek(0)
        self._chunks = codecs.iterdecode(iter(lambda: file.read(_CHUNK), b""), "utf-8")
        self._limits = limits
        self._decoder = json.JSONDecoder(parse_constant=_not_finite, parse_float=_finite)
        self._text, self._at, self._lines_before = "", 0, 0
        self.is_array = self._take("[")

    def __iter__(self) -> Iterator[Any]:
        if self.is_array:
            while not self._take("]"):
                yield self._value()
                if not self._take(",") and self._next() != "]":
                    raise self._invalid("Expecting ',' or ']'", self._at)
            if self._next():
                raise self._invalid("Extra data. Each line of JSON Lines is an object", self._at)
        while self._next():
            yield self._value()

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, self._at = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - 16 or "Unterminated" in error.msg
                if is_cut and len(self._text) - self._at > self._limits.max_row_bytes:
                    raise row_too_long("A JSON object", self._limits, _AS_RECORDS) from error
                if not (is_cut and self._read_more()):
                    raise self._invalid(error.msg, self._at if is_cut else error.pos) from error
            except ValueError as error:
                problem = "A number in this record is not finite: write null for a missing value"
                raise self._invalid(problem, self._at) from error
            except RecursionError as error:
                raise too_deep(self._limits) from error
            else:
                return value

    def _next(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, character: str) -> bool:
        found = self._next() == character
        self._at += found
        return found

    def _read_more(self) -> bool:
        """A value that is cut short is parsed again, so what is held doubles, up to the limit."""
        held = len(self._text) - self._at
        wanted = min(held, self._limits.max_row_bytes - held)
        chunk = "".join(islice(self._chunks, 1 + max(wanted, 0) // _CHUNK))
        self._lines_before += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :] + chunk, 0
        return bool(chunk)

    def _invalid(self, problem: str, at: int) -> InputError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return unreadable(f"The JSON is not valid on line {line}. {problem}.")


def too_deep(limits: ReadLimits) -> LimitError:
    return LimitError(
        "too_deep",
        f"The JSON is nested past the limit of {limits.max_json_depth} levels. Send flat records.",
    )


def _finite(text: str) -> float:
    number = float(text)
    return number if math.isfinite(number) else _not_finite(text)


def _not_finite(text: str) -> NoReturn:
    raise ValueError(text)
