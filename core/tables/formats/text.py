"""Bytes to UTF-8 text, which is what the readers take."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import ftfy

from core.base import Notice
from core.errors import InputError
from core.tables.cells.spelling import quoted
from core.tables.formats.raw import unreadable

_CHUNK = 1 << 18
_BETWEEN_CELLS = re.compile(r'[\t\r\n,;|"]')


def as_utf8(file: IO[bytes], encoding: str | None, copy: IO[bytes]) -> tuple[IO[bytes], str]:
    """The file or `copy`, as UTF-8 with no byte-order mark, and the encoding that it was in."""
    if encoding is None and _is_plain_utf8(file):
        return file, "utf-8"
    try:
        file.seek(0)
        encoding = encoding or ftfy.guess_bytes(file.read())[1]
        io.TextIOWrapper(io.BytesIO(), encoding)  # Refuses codecs that are not for text.
        chunks = _decoded(file, encoding)
        copy.write(next(chunks, "").lstrip("\ufeff").encode())
        copy.writelines(chunk.encode() for chunk in chunks)
    except UnicodeError as error:
        raise unreadable(
            f"The file is not {encoding or 'valid'} text throughout. Save it as UTF-8, "
            "or name its `encoding`, such as cp1252."
        ) from error
    except (LookupError, ValueError) as error:
        detail = f"{quoted(str(encoding))} is not an encoding. Try utf-8, utf-16 or cp1252."
        raise InputError("invalid_setting", detail) from error
    return copy, encoding


def assumed_encoding(text: IO[bytes], encoding: str) -> Notice:
    """No bytes tell one code page from another, but a person who sees a cell can."""
    text.seek(0)
    lines = islice((line.decode() for line in text if not line.isascii()), 20)
    cells = (cell.strip() for line in lines for cell in _BETWEEN_CELLS.split(line[:_CHUNK]))
    cell = max(cells, key=lambda cell: len(cell[:40].encode()) - len(cell[:40]), default="")
    message = (
        f"The file is not Unicode. It was read as {encoding.removeprefix('sloppy-')}, which gives "
        f"{quoted(cell)}. If that is garbled, set `encoding`, such as cp1250, cp1251 or cp932."
    )
    return Notice(code="assumed_encoding", message=message)


def _is_plain_utf8(file: IO[bytes]) -> bool:
    """Such a file is read where it lies, in bounded memory."""
    try:
        return all(at or chunk[0] != "\ufeff" for at, chunk in enumerate(_decoded(file, "utf-8")))
    except UnicodeError:
        return False


def _decoded(file: IO[bytes], encoding: str) -> Iterator[str]:
    file.seek(0)
    return codecs.iterdecode(iter(lambda: file.read(_CHUNK), b""), encoding)
