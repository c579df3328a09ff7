"""Measuring a workbook before it is loaded, since a small one can ask for any amount of memory."""

import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import IO

import numpy as np

from core.errors import LimitError
from core.tables.formats.raw import check_unpacked
from core.tables.options import ReadLimits

_FILLED_CELL = re.compile(rb"""c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,12})[^<>]*+(?<!/)>""")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si[\s/>]")
_USE_OF_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*+>\s*<(?:\w+:)?v>(\d{1,12})""")


def check_zipped_size(file: IO[bytes], limits: ReadLimits) -> None:
    """Its bytes unzipped, each sheet's extent, and its shared texts once every use has a copy."""
    size, packed = 0, file.seek(0, os.SEEK_END)
    uses: Counter[bytes] = Counter()
    text_lengths: list[int] = []
    with zipfile.ZipFile(file) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), packed, limits)
        for member in archive.infolist():
            rows, columns, text_starts = 0, 0, []
            for chunk in chunks(archive, member, limits):
                if member.filename.lower().endswith("sharedstrings.xml"):
                    text_starts += [size + found.start() for found in _SHARED_TEXT.finditer(chunk)]
                elif cells := _FILLED_CELL.findall(chunk):
                    letters, numbers = zip(*cells, strict=True)
                    rows = max(rows, *map(int, set(numbers)))
                    columns = max(columns, *map(column_number, set(letters)))
                    check_extent(rows, columns, limits)
                    uses.update(_USE_OF_SHARED_TEXT.findall(chunk))
                check_unpacked(size := size + len(chunk), packed, limits)
            text_lengths += np.diff([*text_starts, size]).tolist()
    known = ((int(at), count) for at, count in uses.items() if int(at) < len(text_lengths))
    check_unpacked(sum(text_lengths[at] * count for at, count in known), packed, limits)


def chunks(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, limits: ReadLimits
) -> Iterator[bytes]:
    member.file_size = 2 * limits.max_bytes  # Read what is there, not what it claims.
    with archive.open(member) as content:
        rest = b""
        while chunk := content.read(1 << 20):
            cut = chunk.rfind(b"</") % len(chunk)  # Before a closing tag, no pattern is split.
            yield rest + chunk[:cut]
            rest = chunk[cut:]
        yield rest


def column_number(letters: bytes) -> int:
    return int(sum((code & 31) * 26**place for place, code in enumerate(reversed(letters))))


def check_extent(rows: int, columns: int, limits: ReadLimits) -> None:
    """Memory is set aside for every cell up to the last, filled or not."""
    if rows * columns > limits.max_sheet_cells:
        raise LimitError(
            "too_large",
            f"A sheet reaches {rows:,} rows by {columns:,} columns, over the limit of "
            f"{limits.max_sheet_cells:,} cells. Delete stray cells, or save it as CSV.",
        )
