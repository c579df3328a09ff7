"""Columns as an Arrow stream. With nanoarrow, pandas and records need no pyarrow for it."""

import json
from collections.abc import Callable, Mapping
from types import NoneType
from typing import IO, Any, TypeAlias

import nanoarrow as na
from nanoarrow.ipc import StreamWriter

Column: TypeAlias = Callable[[slice], Any]
"""Gives some of its rows as an Arrow array."""

_CELLS_IN_A_BATCH = 1 << 20  # The service holds a whole batch in memory.


def write(file: IO[bytes], columns: Mapping[str, Column], rows: int) -> None:
    step = max(_CELLS_IN_A_BATCH // len(columns), 1024)
    with StreamWriter.from_writable(file) as writer:
        for start in range(0, max(rows, 1), step):
            arrays = [column(slice(start, start + step)) for column in columns.values()]
            schema = na.struct(
                {name: array.schema for name, array in zip(columns, arrays, strict=True)}
            )
            batch = na.c_array_from_buffers(schema, len(arrays[0]), [None], children=arrays)
            writer.write_array(batch)


def of_cells(cells: list[Any]) -> Column:
    """Of plain cells. Mixed ones go as text, which the service types like that of a file."""
    kinds = {*map(type, cells)} - {NoneType}
    if kinds == {dict}:  # The service leaves it out, and says so.
        return lambda rows: na.c_array_from_buffers(na.struct({}), len(cells[rows]), [None])
    is_long = int in kinds and any(type(cell) is int and abs(cell) >= 2**63 for cell in cells)
    if kinds == {bool}:
        schema = na.bool_()
    elif kinds and kinds <= {int, float} and not is_long:
        schema = na.float64() if float in kinds else na.int64()
    else:
        schema = na.large_string()
        cells = cells if kinds <= {str} else [*map(_text, cells)]
    return lambda rows: na.c_array(cells[rows], schema)


def _text(cell: object) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, list):
        items = [_text(item) for item in cell if item is not None]
        return json.dumps(items, ensure_ascii=False) if items else None
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return json.dumps(cell)
