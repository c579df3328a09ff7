"""Bytes to UTF-8 text, in bounded memory."""

import codecs
import io
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

import ftfy

from core.errors import InputError
from core.tables.cells.spelling import quoted
from core.tables.formats.raw import unreadable

_CHUNK = 1 << 18


def as_utf8(file: IO[bytes], encoding: str | None, files: ExitStack) -> tuple[IO[bytes], str]:
    """The file as UTF-8 with no byte-order mark, and the encoding that it was in."""
    try:
        if encoding is None:
            sample = _telling_lines(file)
            if not sample:
                return file, "utf-8"
            _, encoding = ftfy.guess_bytes(sample)
        return _recoded(file, encoding, files.enter_context(TemporaryFile())), encoding
    except UnicodeError as error:
        raise unreadable(
            f"The file is not {encoding or 'valid'} text throughout. Save it as UTF-8, "
            "or name its `encoding`, such as cp1252."
        ) from error


def _telling_lines(file: IO[bytes]) -> bytes:
    """The first stretch of whole lines that is not ASCII, however late it comes."""
    file.seek(0)
    while chunk := file.read(_CHUNK):
        if chunk.isascii():
            continue
        if len(chunk) < _CHUNK:
            return chunk
        chunk += file.readline(_CHUNK)
        # End on a whole character, be it of one byte, of two or of several.
        chunk = chunk.rstrip(bytes(range(0x80, 0x100)))
        return chunk + b"\0" * (len(chunk) % 2)
    return b""


def _recoded(file: IO[bytes], encoding: str, copy: IO[bytes]) -> IO[bytes]:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)  # Refuses codecs that are not for text.
    except (LookupError, ValueError) as error:
        detail = f"{quoted(encoding)} is not an encoding. Try utf-8, utf-16 or cp1252."
        raise InputError("invalid_setting", detail) from error
    file.seek(0)
    chunks = codecs.iterdecode(iter(lambda: file.read(_CHUNK), b""), encoding)
    copy.write(next(chunks, "").lstrip("\ufeff").encode())
    copy.writelines(chunk.encode() for chunk in chunks)
    return copy
