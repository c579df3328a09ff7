"""JSON records and JSON Lines. A key that a record lacks is a missing value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from core.base import Notice
from core.errors import Fault, InputError
from core.tables.cells.numbers import LARGEST_EXACT
from core.tables.cells.reader import cell_text
from core.tables.cells.spelling import quoted
from core.tables.cells.words import level_key
from core.tables.formats.json_frames import Record, records_in
from core.tables.formats.json_stream import JsonStream, too_deep
from core.tables.formats.raw import (
    RawTable,
    check_cells,
    check_width,
    part_rows,
    table_of,
    unreadable,
)
from core.tables.nesting import nests_deeper
from core.tables.options import ReadAs, ReadLimits, ReadOptions

_DTYPES = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list: pa.list_(pa.string())}


def read_json(file: IO[bytes], encoding: str, options: ReadOptions, limits: ReadLimits) -> RawTable:
    """The first pass finds the keys and what they hold, since any record may bring a new one."""
    stream, notices, whole = JsonStream(file, limits), list[Notice](), None
    match list(islice(stream, 2)):
        case [dict(only)] if not stream.is_array:
            whole = records_in(only, options.lists, notices)

    def read() -> Iterator[Record]:
        return _records(JsonStream(file, limits) if whole is None else whole, limits)

    kinds: dict[str, set[type]] = defaultdict(set)
    rivals: set[str] = set()
    keys: tuple[str, ...] = ()
    for row, record in enumerate(read()):
        for key, value in record.items():
            kinds[key].add(_kind(value, row, key, limits))
        if keys != (keys := tuple(record)):
            check_width(len(kinds), limits)
            rivals |= _repeated(keys)
        check_cells(row * len(kinds), limits)
    # Keys that differ by case or padding are one column, unless some record has both.
    spellings: dict[str, list[str]] = defaultdict(list)
    for key in kinds:
        spellings[key if level_key(key) in rivals else level_key(key)].append(key)
    columns = [
        (same, _dtype(set().union(*(kinds[key] for key in same)))) for same in spellings.values()
    ]

    def batches(_: list[Notice]) -> Iterator[pa.Table]:
        records = read()
        while columns and (some := list(islice(records, part_rows(len(columns)) // 8 + 1))):
            yield table_of([_cells(some, same, dtype) for same, dtype in columns])

    headers = _array([same[0] for same, _ in columns], pa.string()).to_pylist()
    is_lines = whole is None and not stream.is_array
    read_as = ReadAs(format="jsonl" if is_lines else "json", encoding=encoding)
    return RawTable(headers, read_as, batches, notices)


def _records(values: Iterable[Any], limits: ReadLimits) -> Iterator[Record]:
    for row, record in enumerate(values):
        if not isinstance(record, dict):
            _check_depth(record, limits)
            raise _invalid(row, None, 'it is not a record such as {"size": 450, "price": 100}')
        yield record


def _kind(value: Any, row: int, key: str, limits: ReadLimits) -> type:
    kind = type(value)
    if kind is int:
        return int if abs(value) < LARGEST_EXACT else str
    if kind is dict or (kind is list and any(isinstance(item, list | dict) for item in value)):
        _check_depth(value, limits)
        raise _invalid(row, key, f"{quoted(key)} is nested. Give each value a key of its own")
    return kind


def _check_depth(value: Any, limits: ReadLimits) -> None:
    if nests_deeper(value, limits.max_json_depth - 1):
        raise too_deep(limits)


def _repeated(keys: tuple[str, ...]) -> set[str]:
    return {key for key, count in Counter(map(level_key, keys)).items() if count > 1}


def _dtype(kinds: set[type]) -> pa.DataType:
    """A column of mixed kinds is text, which is typed like that of any other file."""
    kinds = kinds - ({type(None), int} if float in kinds else {type(None)})
    return _DTYPES.get(kinds.pop(), pa.string()) if len(kinds) == 1 else pa.string()


def _cells(records: list[Record], keys: list[str], dtype: pa.DataType) -> pa.Array:
    values = [record.get(keys[0]) for record in records]
    for key in keys[1:]:
        values = [record.get(key, value) for record, value in zip(records, values, strict=True)]
    if dtype == pa.string():
        values = [value if isinstance(value, str) else cell_text(value) for value in values]
    elif pa.types.is_list(dtype):
        values = [items and [cell_text(item) for item in items] for items in values]
    return _array(values, dtype)


def _array(values: list[Any], dtype: pa.DataType) -> pa.Array:
    try:
        return pa.array(values, dtype)
    except UnicodeError as error:
        raise unreadable("The JSON holds half of a surrogate pair, which is not text.") from error


def _invalid(row: int, key: str | None, problem: str) -> InputError:
    detail = f"Row {row} cannot be read: {problem}."
    return InputError("invalid_rows", detail, faults=[Fault(row, key, detail)])
