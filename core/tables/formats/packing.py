"""Compressed files and archives."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from core.base import Notice
from core.tables.cells.spelling import quoted
from core.tables.formats.raw import no_rows, unreadable
from core.tables.options import Compression

_SIGNATURES: dict[Compression, bytes] = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "tar": rb"(?s).{257}ustar(\x0000|  \0)",
}
_STREAMS: dict[Compression, Callable[[IO[bytes]], Any]] = {
    "gzip": gzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": partial(pa.CompressedInputStream, compression="zstd"),
}
# A password or an unknown method is a RuntimeError, and Arrow's errors are ValueErrors.
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile)
_SYSTEM_FILE = re.compile(r"(^|/)(\.[^./]|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
_DOCUMENT = re.compile(r"(?i)(^|\W)(read.?me|licen[cs]e)\b|\.(md|pdf|docx?|html?|png|jpe?g|names)$")
_NAMED = 20


def compression_of(start: bytes) -> Compression | None:
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def unpacked(file: IO[bytes], kind: Compression, notices: list[Notice]) -> Iterator[bytes]:
    """The one table inside, a chunk at a time."""
    try:
        if kind == "zip":
            archive = zipfile.ZipFile(file)
            names = (name for name in archive.namelist() if not name.endswith("/"))
            content: Any = archive.open(_only_table(names, notices))
        elif kind == "tar":
            with tarfile.open(fileobj=file, mode="r:") as tape:
                names = (member.name for member in tape if member.isfile())
                content = tape.extractfile(_only_table(names, notices))
        else:
            content = _STREAMS[kind](file)
        yield from iter(partial(content.read, 1 << 20), b"")
    except (*DAMAGE, zlib.error, lzma.LZMAError, tarfile.TarError) as error:
        detail = f"The {kind} file is damaged, cut short or locked ({error}). Pack it again."
        raise unreadable(detail) from error


def _only_table(members: Iterable[str], notices: list[Notice]) -> str:
    names = [name for name in members if not _SYSTEM_FILE.search(name)]
    tables = [name for name in names if not _DOCUMENT.search(PurePosixPath(name).name)] or names
    if not tables:
        raise no_rows()
    if len(tables) > 1:
        raise unreadable(f"The archive holds several files: {_listed(tables)}. Send one table.")
    if others := [name for name in names if name not in tables]:
        message = f"Only {_listed(tables)} was read from the archive, and not {_listed(others)}."
        notices.append(Notice(code="other_files", message=message))
    return tables[0]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(quoted(name, 80) for name in names[:_NAMED]) + more
