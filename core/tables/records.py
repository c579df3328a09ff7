"""A stretch of a table as JSON records."""

from core.tables.table import Table
from core.tables.values import to_json


def records(table: Table, start: int, limit: int) -> list[dict[str, object]]:
    """Rows from `start` on, each valid as input to a model trained on the table."""
    found: list[dict[str, object]] = []
    for part, rows in enumerate(table.parts):
        if rows.stop > start and len(found) < limit:
            frame = table.read(part).slice(max(start - rows.start, 0), limit - len(found))
            names = frame.columns
            found += [dict(zip(names, map(to_json, row), strict=True)) for row in frame.rows()]
    return found
