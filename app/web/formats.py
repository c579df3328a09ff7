"""The media types that a table may come in, and that predictions may go out in."""

import re
from functools import lru_cache

JSON = "application/json"
JSON_LINES = "application/jsonl"
CSV = "text/csv"
PARQUET = "application/vnd.apache.parquet"
ARROW_STREAM = "application/vnd.apache.arrow.stream"
ARROW_FILE = "application/vnd.apache.arrow.file"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

ANSWER_TYPES = (JSON, CSV, PARQUET, ARROW_STREAM, ARROW_FILE, JSON_LINES, XLSX)
# The type says only that the body is a file. Its format is read from the content.
FILE_TYPES = (CSV, XLSX, PARQUET, ARROW_STREAM, ARROW_FILE, JSON_LINES, "application/octet-stream")
_OTHER_FILE_TYPES = (
    "multipart/form-data",
    "text/tab-separated-values",
    "application/vnd.oasis.opendocument.spreadsheet",
    *(f"application/{packing}" for packing in ("gzip", "zip", "zstd", "x-zip-compressed")),
    *(f"application/x-{packing}" for packing in ("gzip", "bzip2", "xz", "tar")),
    "application/vnd.ms-excel",  # Also what Windows calls a .csv.
)
_ALIASES = {
    "application/csv": CSV,
    "application/parquet": PARQUET,
    "application/x-parquet": PARQUET,
    "application/x-ndjson": JSON_LINES,
    "application/jsonlines": JSON_LINES,
    "*/*": JSON,
    "application/*": JSON,
    "text/*": CSV,
}
_QUALITY = re.compile(r";\s*q=([01](?:\.\d*)?)")


@lru_cache(maxsize=64)
def is_file(content_type: bytes) -> bool:
    return _media_type(content_type.decode("latin-1")) in (*FILE_TYPES, *_OTHER_FILE_TYPES)


@lru_cache(maxsize=64)
def answer_type(accept: bytes) -> str | None:
    """The type that an Accept header likes best, or None if it names none of ours."""
    wishes = sorted((accept.decode("latin-1") or JSON).split(","), key=_rank, reverse=True)
    types = (_media_type(wish) for wish in wishes if _rank(wish)[0])
    return next((kind for kind in types if kind in ANSWER_TYPES), None)


def _media_type(text: str) -> str:
    name = text.partition(";")[0].strip().lower()
    return _ALIASES.get(name, name)


def _rank(wish: str) -> tuple[float, bool]:
    quality = _QUALITY.search(wish)
    return float(quality[1]) if quality else 1.0, "*" not in wish
