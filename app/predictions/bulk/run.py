"""One bulk request, from its rows to its finished answer."""

from collections.abc import Iterator
from contextlib import closing
from typing import cast

from app.predictions.bulk import sources
from app.predictions.bulk.batches import Batch, Batcher
from app.predictions.bulk.order import Order
from app.predictions.bulk.writers import write
from app.predictions.records import rows_or_dataset
from app.predictions.tally import Tally
from app.state.datasets import Dataset
from core.base import Notice


def run(order: Order) -> tuple[Tally, list[Notice]]:
    """What was scored, and the warnings about how a file was read."""
    notices: list[Notice] = []
    batcher = Batcher(order.served.scorer, order.options)
    with order.destination.open("wb") as file:
        write(_batches(order, batcher, notices), file, order, batcher.tally, notices)
    return batcher.tally, notices


def _batches(order: Order, batcher: Batcher, notices: list[Notice]) -> Iterator[Batch]:
    """At least one, even for no rows, since a table's answer needs its columns."""
    source = order.source
    if isinstance(source, bytes):
        yield batcher.of_records(cast(list[object], rows_or_dataset(source, order.config)))
        return
    if isinstance(source, Dataset):
        frames = sources.dataset_frames(order, source)
    else:
        frames = sources.file_frames(order, source, notices)
    with closing(frames):
        for frame in frames:
            yield from batcher.of_frame(frame)
