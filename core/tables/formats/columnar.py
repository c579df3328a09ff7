"""Parquet and Arrow IPC, whose columns come with types of their own."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from core.base import Notice
from core.tables.cells.spelling import quoted
from core.tables.formats.raw import (
    RawTable,
    check_cells,
    check_size,
    check_width,
    part_rows,
    table_of,
    unreadable,
)
from core.tables.options import Format, ReadAs, ReadLimits, ReadOptions

_PANDAS_INDEX = "__index_level_0__"
_SLICE_BYTES = 32 << 20
_UTC = (None, "UTC", "Etc/UTC", "+00:00")
_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_OF_ANY_LENGTH = (*_TEXT, pa.binary(), pa.large_binary(), pa.binary_view())

# Spark's INT96 times reach the year 9999, which nanoseconds would wrap around.
_parquet_file = partial(
    pq.ParquetFile, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
)


def read_parquet(file: IO[bytes], options: ReadOptions, limits: ReadLimits) -> RawTable:
    with _reporting_damage("parquet"):
        metadata = pq.read_metadata(file)
        check_width(metadata.num_columns, limits)
        check_cells(metadata.num_rows * metadata.num_columns, limits)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups), limits)
        schema = _parquet_file(file, metadata=metadata).schema_arrow
    return _raw_table("parquet", schema, partial(_parquet_batches, file, metadata), options, limits)


def _parquet_batches(file: IO[bytes], metadata: pq.FileMetaData) -> Iterator[pa.RecordBatch]:
    """Repeated text stays packed until its size is known, wherever Arrow can keep it so."""
    paths = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
    opened = partial(_parquet_file, file, metadata=metadata)
    done = 0
    try:
        for batch in opened(read_dictionary=paths).iter_batches(part_rows(len(paths))):
            done += len(batch)
            yield batch
    except OSError:  # Delta encodings, which are then read a little at a time.
        for batch in opened().iter_batches(min(1024, part_rows(len(paths)))):
            yield batch.slice(min(done, len(batch)))
            done = max(done - len(batch), 0)


def read_arrow(file: IO[bytes], options: ReadOptions, limits: ReadLimits) -> RawTable:
    is_stream = file.read(6) != b"ARROW1"

    def opened() -> pa.ipc.RecordBatchStreamReader | pa.ipc.RecordBatchFileReader:
        file.seek(0)
        return pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)

    def batches() -> Iterator[pa.RecordBatch]:
        reader = opened()
        yield from reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))

    with _reporting_damage("arrow"):
        schema = opened().schema
    return _raw_table("arrow", schema, batches, options, limits)


def _raw_table(
    kind: Format,
    schema: pa.Schema,
    read: Callable[[], Iterable[pa.RecordBatch]],
    options: ReadOptions,
    limits: ReadLimits,
) -> RawTable:
    check_width(len(schema), limits)
    with _reporting_damage(kind):
        names = schema.names
    types = schema.types if options.keep_types else map(_plain_type, schema.types)
    wanted = {at: dtype for at, dtype in enumerate(types) if dtype}
    convert = _retyped if options.keep_types else _cast

    def batches(notices: list[Notice]) -> Iterator[pa.Table]:
        notices.extend(_left_out(field) for at, field in enumerate(schema) if at not in wanted)
        total = 0
        with _reporting_damage(kind):
            for batch in read():
                batch.validate(full=True)
                size = sum(_unpacked_size(batch.column(at)) for at in wanted)
                check_size(total := total + size, limits)
                step = max(1, len(batch) * _SLICE_BYTES // max(size, _SLICE_BYTES))
                for start in range(0, len(batch), step):
                    some = batch.slice(start, step)
                    yield table_of([convert(some[at], dtype) for at, dtype in wanted.items()])

    headers = ["" if names[at] == _PANDAS_INDEX else names[at] for at in wanted]
    return RawTable(headers, ReadAs(format=kind), batches)


def plain_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """A column that kept its type, as it would otherwise have been read."""
    if (dtype := _plain_type(cells.type)) is None:
        return None
    return pa.chunked_array([_cast(chunk, dtype) for chunk in cells.chunks], dtype)


def _plain_type(dtype: pa.DataType) -> pa.DataType | None:
    """The type to read a column as, or None if it holds no single values or lists of them."""
    types = pa.types
    if types.is_dictionary(dtype):
        return _plain_type(dtype.value_type)
    if types.is_list(dtype) or types.is_large_list(dtype) or types.is_fixed_size_list(dtype):
        item = _plain_type(dtype.value_type)
        return pa.large_list(item) if item and not types.is_nested(item) else None
    if types.is_timestamp(dtype) and dtype.tz not in _UTC:
        return pa.string()  # With its offset, so that the clock's own hour is not lost.
    if types.is_timestamp(dtype) or types.is_date(dtype):
        return pa.timestamp("us")
    if types.is_duration(dtype):
        return pa.duration("us")
    if types.is_time(dtype):
        return pa.time64("us")
    if types.is_floating(dtype) or (types.is_decimal(dtype) and dtype.scale):
        return pa.float64()
    if types.is_integer(dtype) or types.is_boolean(dtype):
        return dtype
    is_text = dtype in (*_TEXT, pa.null(), pa.uuid())
    return pa.string() if is_text or types.is_decimal(dtype) else None


def _retyped(cells: pa.Array, dtype: pa.DataType) -> pa.Array:
    """Text is read packed, whatever its type in the file."""
    return cells if cells.type == dtype else cells.cast(dtype)


def _cast(cells: pa.Array, dtype: pa.DataType) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return _cast(cells.dictionary, dtype).take(cells.indices)
    if pa.types.is_timestamp(cells.type) and dtype == pa.string():
        moments = _cast(cells, pa.timestamp("us")).cast(pa.timestamp("us", cells.type.tz))
        return pc.strftime(moments, "%Y-%m-%dT%H:%M:%S%Ez")
    if cells.type == pa.uuid():
        return pa.array([cell and str(cell) for cell in cells.to_pylist()], dtype)
    if pa.types.is_decimal(cells.type):  # Through text, which rounds correctly.
        cells = cells.cast(pa.string())
    cells = cells.cast(options=pc.CastOptions(dtype, allow_time_truncate=True))
    if pa.types.is_timestamp(dtype) and pc.any(pc.invert(_is_in_calendar(cells))).as_py():
        raise unreadable("A date lies outside the years 1 to 9999. Write it as a missing value.")
    return cells


def _is_in_calendar(moments: pa.Array) -> pa.Array:
    return pc.and_(pc.greater_equal(moments, datetime.min), pc.less_equal(moments, datetime.max))


def _unpacked_size(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type) and cells.type.value_type in _OF_ANY_LENGTH:
        lengths = pc.binary_length(cells.dictionary.cast(pa.large_binary())).take(cells.indices)
        return len(cells) + int(pc.sum(lengths).as_py() or 0)
    if pa.types.is_struct(cells.type):
        return sum(map(_unpacked_size, cells.flatten()))
    if pa.types.is_map(cells.type):
        return len(cells) + _unpacked_size(cells.values)
    if pa.types.is_nested(cells.type) and not pa.types.is_union(cells.type):
        return len(cells) + _unpacked_size(cells.flatten())
    return 2 * len(cells) if pa.types.is_primitive(cells.type) else len(cells) + int(cells.nbytes)


def _left_out(field: pa.Field) -> Notice:
    message = f"Column {quoted(field.name)} holds {quoted(str(field.type))} and was left out."
    return Notice(code="skipped_column", column=field.name, message=message)


@contextmanager
def _reporting_damage(kind: Format) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError, MemoryError) as error:
        detail = f"The {kind.capitalize()} file is damaged or cut short. Write it again."
        raise unreadable(detail) from error
