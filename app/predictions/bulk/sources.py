"""The rows of a file or of a stored dataset, a frame at a time."""

from collections.abc import Collection, Generator
from contextlib import closing
from typing import TypeAlias

import polars as pl

from app.datasets.multipart import file_field
from app.evaluation.frames import frames_for
from app.predictions.bulk.order import Order, Upload
from app.state.datasets import Dataset
from core.base import Notice
from core.execution.prefetch import prefetch
from core.scoring.inputs import Inputs
from core.tables.formats.opening import open_table
from core.tables.formats.raw import column_names

Frames: TypeAlias = Generator[pl.DataFrame, None, None]


def dataset_frames(order: Order, dataset: Dataset) -> Frames:
    names = _to_read([column.name for column in dataset.columns], order.columns)
    return prefetch(frames_for(order.served.scorer.inputs, order.storage, dataset, names=names))


def file_frames(order: Order, upload: Upload, notices: list[Notice]) -> Frames:
    """As text or in the file's own types: the model reads them by its training file's rules."""
    file, _ = file_field(*upload)
    reading = order.options.reading.model_copy(update={"keep_blank_rows": True})
    with open_table(file, reading, order.config.read_limits) as raw:
        places = {name: at for at, name in enumerate(column_names(raw.headers, notices))}
        names = _to_read(places, order.columns)
        # Delimited text comes in even blocks already, and regrouping them would cost memory.
        parts = raw.batches(notices) if raw.read_as.format == "delimited" else raw.parts(notices)
        chosen = [places[name] for name in names]
        frame = None
        with closing(prefetch(pl.DataFrame(part.select(chosen)) for part in parts)) as frames:
            for frame in frames:
                frame.columns = names
                is_sheet = raw.read_as.format == "xlsx"
                yield _with_real_numbers(frame, order.served.scorer.inputs) if is_sheet else frame
        if frame is None:
            yield pl.DataFrame(schema=dict.fromkeys(names, pl.String))


def _to_read(present: Collection[str], needed: Collection[str]) -> list[str]:
    """A name that is spelt another way, or is absent, has to be sought among all columns."""
    return list(needed if needed and set(present).issuperset(needed) else present)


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
