"""Recognising a file by its content, and handing it to its reader."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from core.base import Notice
from core.tables.formats.columnar import read_arrow, read_parquet
from core.tables.formats.delimited import read_delimited
from core.tables.formats.json_records import read_json
from core.tables.formats.packing import compression_of, unpacked
from core.tables.formats.raw import RawTable, check_size, check_unpacked, no_rows, unreadable
from core.tables.formats.text import as_utf8, assumed_encoding
from core.tables.formats.workbooks.sheets import read_sheet, workbook_format
from core.tables.options import Compression, ReadLimits, ReadOptions

_MOST_LAYERS = 2  # As in a .tar.gz.
_BINARY_READERS = {
    b"PAR1\x15": read_parquet,
    b"ARROW1\0\0": read_arrow,
    b"\xff\xff\xff\xff": read_arrow,
}
_OTHER_FILES = {b"%PDF-": "a PDF", b"7z\xbc\xaf": "a 7z archive", b"Rar!\x1a": "a RAR archive"}
# After a comment too, so that the error speaks of JSON.
_JSON = re.compile(rb'(?:(?://|```).*\n)?\s*(\{\s*["}]|\[\s*(?:[\[{]|\]\s*$|$)|\[[^\[\]]*\]\s*$)')
_MARKUP = re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_FORMATS = "Send delimited text, xlsx, xls, ods, Parquet, JSON or JSON Lines."


@contextmanager
def open_table(source: Path, options: ReadOptions, limits: ReadLimits) -> Iterator[RawTable]:
    check_size(size := source.stat().st_size, limits)
    with ExitStack() as files:
        file: IO[bytes] = files.enter_context(source.open("rb"))
        layers: list[Compression] = []
        notices: list[Notice] = []
        while (kind := compression_of(_start(file))) and not workbook_format(file):
            if len(layers) == _MOST_LAYERS:
                raise unreadable(f"The file is packed over {_MOST_LAYERS} times. Pack it once.")
            packed, file = file, _scratch_file(files)
            for chunk in unpacked(packed, kind, notices):
                check_unpacked(file.tell() + len(chunk), size, limits)
                file.write(chunk)
            layers.append(kind)
        raw = _read(file, options, limits, files)
        read_as = raw.read_as.model_copy(update={"compression": next(iter(layers), None)})
        yield replace(raw, read_as=read_as, notices=[*notices, *raw.notices])


def _read(file: IO[bytes], options: ReadOptions, limits: ReadLimits, files: ExitStack) -> RawTable:
    if kind := workbook_format(file):
        return read_sheet(file, kind, options, limits)
    start = _start(file)
    for signature, read in _BINARY_READERS.items():
        if start.startswith(signature):
            return read(file, options, limits)
    for signature, other in _OTHER_FILES.items():
        if start.startswith(signature):
            raise unreadable(f"The file is {other}. {_FORMATS}")
    text, encoding = as_utf8(file, options.encoding, _scratch_file(files))
    is_known = options.encoding or encoding.startswith("utf")
    notices = [] if is_known else [assumed_encoding(text, encoding)]
    start = _start(text)
    if not start:
        raise no_rows()
    if len(_CONTROLS.findall(start)) > 1 + len(start) / 50:
        raise unreadable(f"The file is not text. {_FORMATS} If it is text, name its `encoding`.")
    if _MARKUP.match(start):
        raise unreadable(f"The file is HTML or XML. {_FORMATS}")
    raw = (read_json if _JSON.match(start) else read_delimited)(text, encoding, options, limits)
    return replace(raw, notices=[*notices, *raw.notices])


def _scratch_file(files: ExitStack) -> IO[bytes]:
    return files.enter_context(TemporaryFile())


def _start(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(8192)
    file.seek(0)
    return start
