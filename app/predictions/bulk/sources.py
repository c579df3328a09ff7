"""The rows of a file or of a stored dataset, a frame at a time."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl

from app.datasets.files import table_of
from app.datasets.multipart import file_field
from app.datasets.schemas import Dataset
from app.predictions.bulk.answering import Upload
from app.storage import Storage
from core.data import Notice
from core.models.inputs import Inputs
from core.tables.formats.opening import open_table
from core.tables.formats.raw import column_names
from core.tables.options import ReadLimits, ReadOptions


def dataset_frames(
    storage: Storage, dataset: Dataset, needed: Iterable[str]
) -> Generator[pl.DataFrame, None, None]:
    # A name that is spelt another way, or is absent, has to be sought among all columns.
    names = list(dict.fromkeys(needed))
    all_there = names and {column.name for column in dataset.columns}.issuperset(names)
    return _ahead(table_of(storage, dataset).frames(names if all_there else None))


def file_frames(
    upload: Upload, options: ReadOptions, limits: ReadLimits, inputs: Inputs, notices: list[Notice]
) -> Generator[pl.DataFrame, None, None]:
    """As text or in the file's own types: the model reads them by its training file's rules."""
    with open_table(file_field(*upload)[0], options, limits) as raw:
        names = column_names(raw.headers, notices)
        frame = None
        with closing(_ahead(map(pl.DataFrame, raw.parts(notices)))) as frames:
            for frame in frames:
                frame.columns = names
                yield _with_real_numbers(frame, inputs) if raw.read_as.format == "xlsx" else frame
        if frame is None:
            yield pl.DataFrame(schema=dict.fromkeys(names, pl.String))


def _with_real_numbers(sheet: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
    """A sheet's numbers have a point, even if the model's training file had decimal commas."""
    columns = sheet.to_dict()
    for name, field in inputs.fields.items():
        if field.column.type == "number" and field.column.decimal == ",":
            cells = inputs.series_for(name, columns)
            is_number = cells.cast(pl.Float64, strict=False).is_not_null()
            columns[inputs.key_for(name, columns)] = cells.str.replace(
                ".", ",", literal=True
            ).zip_with(is_number, cells)
    return pl.DataFrame(columns)


def _ahead(frames: Iterator[pl.DataFrame]) -> Generator[pl.DataFrame, None, None]:
    """Reads the next frame while the caller scores this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = reader.submit(next, frames, None)
            yield frame
