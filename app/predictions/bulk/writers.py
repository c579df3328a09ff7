"""Batches of predictions, written out in each answer type."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import IO, Any

import orjson
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from app.predictions import schemas
from app.predictions.bulk import spreadsheet
from app.predictions.bulk.batches import Batch
from app.predictions.bulk.kept import free_names, json_values
from app.predictions.bulk.order import MLFLOW, Order
from app.predictions.bulk.workbook import write_workbook
from app.predictions.tally import Tally
from app.web import formats
from core.base import Notice

_AT_A_TIME = 256


def write(
    batches: Iterator[Batch], file: IO[bytes], order: Order, tally: Tally, notices: list[Notice]
) -> None:
    """`tally` and `notices` fill up as the batches are drawn."""
    match order.answer_type:
        case formats.JSON:
            _write_json(file, order.served.heading, _records(batches), lambda: notices)
        case formats.JSON_LINES:
            file.writelines(orjson.dumps(record) + b"\n" for record in _records(batches))
        case formats.CSV:
            _write_csv(file, batches)
        case formats.XLSX:
            write_workbook(file, batches, order.destination.parent)
        case formats.PARQUET:
            _write_arrow(file, map(_arrow_table, batches), _parquet_writer)
        case formats.ARROW_STREAM:
            _write_arrow(file, map(_arrow_table, batches), pa.ipc.new_stream)
        case formats.ARROW_FILE:
            _write_arrow(file, map(_decoded, map(_arrow_table, batches)), pa.ipc.new_file)
        case _:
            assert order.answer_type == MLFLOW
            values = (value for batch in batches for value in batch.table()["value"])
            _write_json(file, {}, values, lambda: notices + tally.summary)


def _write_json(
    file: IO[bytes],
    heading: Mapping[str, object],
    predictions: Iterator[object],
    warnings: Callable[[], list[Notice]],
) -> None:
    file.write(orjson.dumps({**heading, "predictions": []}).removesuffix(b"]}"))
    for at, part in enumerate(iter(lambda: list(islice(predictions, _AT_A_TIME)), [])):
        file.writelines([b"," if at else b"", orjson.dumps(part)[1:-1]])
    found = [notice.model_dump() for notice in warnings()]
    file.write(b'],"warnings":%b}' % orjson.dumps(found) if found else b"]}")


def _records(batches: Iterable[Batch]) -> Iterator[Mapping[str, object]]:
    for batch in batches:
        if not batch.kept:
            yield from batch.records()
            continue
        taken = set(schemas.Prediction.model_fields)
        if batch.failures is None:
            taken.remove("error")
        names = free_names(batch.kept, taken)
        rows = zip(*map(json_values, batch.kept.values()), strict=True)
        for row, prediction in zip(rows, batch.records(), strict=True):
            yield {**dict(zip(names, row, strict=True)), **prediction}


def _write_csv(file: IO[bytes], batches: Iterable[Batch]) -> None:
    for at, batch in enumerate(batches):
        table = batch.table()
        if not at:
            names = free_names(batch.kept, table.columns) + table.columns
            file.write(spreadsheet.header_line(names))
        # Unnamed, since Polars would take a name such as ^a.*$ for a pattern.
        kept = map(spreadsheet.kept_cells, batch.kept.values())
        columns = [*kept, *(series.alias("") for series in table)]
        cells = {str(place): spreadsheet.cells(series) for place, series in enumerate(columns)}
        file.write(pl.DataFrame(cells).write_csv(include_header=False).encode())


def _write_arrow(file: IO[bytes], tables: Iterator[pa.Table], opened: Callable[..., Any]) -> None:
    first = next(tables)
    with opened(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _arrow_table(batch: Batch) -> pa.Table:
    table = batch.table()
    names = free_names(batch.kept, table.columns) + table.columns
    oldest = pl.CompatLevel.oldest()
    scored = (series.to_arrow(compat_level=oldest) for series in table)
    return pa.table([*batch.kept.values(), *scored], names)


def _decoded(table: pa.Table) -> pa.Table:
    """An Arrow file cannot change a column's dictionary from one batch to the next."""
    columns = [
        cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
        for cells in table.columns
    ]
    return pa.table(columns, table.column_names)


def _parquet_writer(file: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    """Predicted numbers hardly repeat, so trying to pack them would only cost time."""
    packed = [field.name for field in schema if not pa.types.is_floating(field.type)]
    compression = {name: "snappy" if name in packed else "none" for name in schema.names}
    return pq.ParquetWriter(file, schema, use_dictionary=packed, compression=compression)
