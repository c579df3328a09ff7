"""Paths, and the media types that go along them."""

from urllib.parse import quote

from lineal.errors import LinealError

JSON = "application/json"
ARROW = "application/vnd.apache.arrow.stream"
ANY_FILE = "application/octet-stream"
TYPES_BY_SUFFIX = {
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".parquet": "application/vnd.apache.parquet",
    ".arrow": "application/vnd.apache.arrow.file",
    ".json": JSON,
    ".jsonl": "application/jsonl",
}


def type_by_suffix(suffix: str) -> str:
    if suffix.lower() not in TYPES_BY_SUFFIX:
        detail = f"The output must end in one of: {', '.join(TYPES_BY_SUFFIX)}."
        raise LinealError("invalid_output", detail)
    return TYPES_BY_SUFFIX[suffix.lower()]


def route(*steps: str) -> str:
    for step in steps:
        # Quoting is no help with these: the service decodes a path before it routes it.
        if "/" in step or not step.strip("."):
            detail = f"'{step}' cannot be a name or an id. Use letters, digits, '-' and '_'."
            raise LinealError("invalid_name", detail)
    return "".join(f"/{quote(step, safe='@', errors='replace')}" for step in steps)
