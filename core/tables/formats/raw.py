"""What every format is turned into: named columns of cells that are not typed yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from core.base import Notice
from core.errors import InputError, LimitError
from core.tables.cells.spelling import quoted
from core.tables.cells.words import level_key
from core.tables.options import ReadAs, ReadLimits

TAIL_ROWS = 100
_PART_ROWS = 65_536
_PART_CELLS = 2_000_000
_PART_BYTES = 64 << 20
_FREELY_UNPACKED, _MOST_EXPANSION = 256 << 20, 200


@dataclass(frozen=True)
class RawTable:
    headers: Sequence[str]
    """As written, so they may be empty or repeated."""
    read_as: ReadAs
    batches: Callable[[list[Notice]], Iterable[pa.Table]]
    """Reads the rows from the start, and adds to the list what it has to report."""
    notices: Sequence[Notice] = ()
    """What was assumed in opening the file."""

    def parts(self, notices: list[Notice]) -> Iterator[pa.Table]:
        """The rows in parts whose sizes do not depend on the file's format."""
        size = part_rows(len(self.headers))
        waiting: list[pa.Table] = []
        rows = weight = 0
        for batch in self.batches(notices):
            waiting.append(batch)
            rows += batch.num_rows
            weight += batch.get_total_buffer_size()
            while rows >= size or (rows and weight > _PART_BYTES):
                joined = pa.concat_tables(waiting)
                yield joined.slice(0, size)
                rows, weight = max(rows - size, 0), 0
                waiting = [joined.slice(size)] if rows else []
        if rows:
            yield pa.concat_tables(waiting)


def marking_last(batches: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, bool]]:
    """Each batch, and whether it ends the table. A short last one joins the one before it."""
    held = None
    for batch in batches:
        if held is None or (min(len(held), len(batch)) < TAIL_ROWS and held.nbytes < _PART_BYTES):
            held = batch if held is None else pa.concat_tables([held, batch])
        else:
            yield held, False
            held = batch
    if held is not None:
        yield held, True


def part_rows(width: int) -> int:
    return max(1, min(_PART_ROWS, _PART_CELLS // max(width, 1)))


def table_of(arrays: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Table:
    """Columns go by position until they are stored: a user's name could act as a pattern."""
    return pa.Table.from_arrays(arrays, names=positions(len(arrays)))


def positions(width: int) -> list[str]:
    return [str(position) for position in range(width)]


def column_names(headers: Sequence[str], notices: list[Notice]) -> list[str]:
    """Trimmed, never empty, and distinct even ignoring case."""
    written = {level_key(header) for header in headers}
    taken: dict[str, int] = {}
    names = []
    for position, header in enumerate(headers, start=1):
        stem = name = header.replace("\0", "").strip() or f"column_{position}"
        while level_key(name) in taken or (name != header.strip() and level_key(name) in written):
            taken[level_key(stem)] = copy = taken.get(level_key(stem), 1) + 1
            name = f"{stem}_{copy}"
        if name != stem and header.strip():
            message = f"The name {quoted(stem)} is repeated: column {position} is {quoted(name)}."
            notices.append(Notice(code="renamed_column", column=name, message=message))
        taken[level_key(name)] = 1
        names.append(name)
    return names


def check_width(width: int, limits: ReadLimits) -> None:
    if width > limits.max_columns:
        raise LimitError(
            "too_many_columns",
            f"The table has more than the limit of {limits.max_columns:,} columns. Send fewer.",
        )


def check_size(size: int, limits: ReadLimits) -> None:
    if size > limits.max_bytes:
        raise LimitError(
            "too_large",
            f"Unpacked, the table is over the limit of {limits.max_bytes:,} bytes. "
            "Send fewer rows or columns.",
        )


def check_unpacked(size: int, packed: int, limits: ReadLimits) -> None:
    """Real tables pack to a tenth or so. What packs far better is refused while it is cheap."""
    check_size(size, limits)
    if size > max(_FREELY_UNPACKED, _MOST_EXPANSION * packed):
        raise LimitError(
            "too_large",
            f"The file unpacks to over {_FREELY_UNPACKED >> 20} MiB and over {_MOST_EXPANSION} "
            "times its size. If it is a real table, send it as plain text or Parquet.",
        )


def check_cells(count: int, limits: ReadLimits) -> None:
    check_size(2 * count, limits)  # A digit and a delimiter each.


def row_too_long(place: str, limits: ReadLimits, remedy: str = "") -> LimitError:
    detail = f"{place} is over the limit of {limits.max_row_bytes:,} bytes for one row.{remedy}"
    return LimitError("too_large", detail)


def unreadable(detail: str) -> InputError:
    return InputError("unreadable_file", detail)


def no_rows() -> InputError:
    return InputError("empty_table", "The file holds no rows of data. Send at least one.")
