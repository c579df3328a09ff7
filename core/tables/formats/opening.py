"""Recognising a file by its content, and handing it to its reader."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from core.tables.formats.columnar import read_arrow, read_parquet
from core.tables.formats.delimited import read_delimited
from core.tables.formats.json_records import read_json
from core.tables.formats.raw import RawTable, check_size, check_unpacked, no_rows, unreadable
from core.tables.formats.sheets import read_sheet
from core.tables.formats.text import as_utf8
from core.tables.options import ReadLimits, ReadOptions

_GZIP = b"\x1f\x8b"
_BINARY_READERS = {
    b"PAR1\x15": read_parquet,
    b"PK\x03\x04": read_sheet,
    b"ARROW1\0\0": read_arrow,
    b"\xff\xff\xff\xff": read_arrow,
}
_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF-": "a PDF",
    _GZIP: "gzipped twice",
}
# After a comment too, so that the error speaks of JSON.
_JSON = re.compile(rb'(?:(?://|```).*\n)?\s*(\{\s*["}]|\[\s*(?:[\[{]|\]\s*$|$)|\[[^\[\]]*\]\s*$)')
_MARKUP = re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_FORMATS = "Send delimited text, xlsx, Parquet, JSON records or JSON Lines."


@contextmanager
def open_table(source: Path, options: ReadOptions, limits: ReadLimits) -> Iterator[RawTable]:
    check_size(source.stat().st_size, limits)
    with ExitStack() as files:
        file: IO[bytes] = files.enter_context(source.open("rb"))
        packed = _start(file).startswith(_GZIP)
        if packed:
            file = _unpacked(file, files.enter_context(TemporaryFile()), limits)
        raw = _read(file, options, limits, files)
        compression = "gzip" if packed else None
        yield replace(raw, read_as=raw.read_as.model_copy(update={"compression": compression}))


def _read(file: IO[bytes], options: ReadOptions, limits: ReadLimits, files: ExitStack) -> RawTable:
    start = _start(file)
    for signature, read in _BINARY_READERS.items():
        if start.startswith(signature):
            return read(file, options, limits)
    for signature, kind in _OTHER_FILES.items():
        if start.startswith(signature):
            raise unreadable(f"The file is {kind}. {_FORMATS}")
    text, encoding = as_utf8(file, options.encoding, files)
    start = _start(text)
    if not start:
        raise no_rows()
    if len(_CONTROLS.findall(start)) > 1 + len(start) / 50:
        raise unreadable(f"The file is not text. {_FORMATS} If it is text, name its `encoding`.")
    if _MARKUP.match(start):
        raise unreadable(f"The file is HTML or XML. {_FORMATS}")
    if _JSON.match(start):
        return read_json(text, encoding, limits)
    return read_delimited(text, encoding, options, limits)


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(8192)
    file.seek(0)
    return start


def _unpacked(file: IO[bytes], copy: IO[bytes], limits: ReadLimits) -> IO[bytes]:
    size = os.fstat(file.fileno()).st_size
    try:
        with gzip.open(file) as packed:
            while chunk := packed.read(1 << 20):
                check_unpacked(copy.tell() + len(chunk), size, limits)
                copy.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise unreadable(f"The gzip file is damaged or cut short ({error}).") from error
    return copy
