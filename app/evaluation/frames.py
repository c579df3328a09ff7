"""A stored dataset as input to a model. For child processes."""

from collections.abc import Iterator, Sequence

import polars as pl

from app.datasets.files import table_of
from app.state.datasets import Dataset
from app.storage import Storage
from core.scoring.inputs import Inputs
from core.tables.conflicts import Expected, checked_frames
from core.terms.target import Target


def frames_for(
    inputs: Inputs,
    storage: Storage,
    dataset: Dataset,
    *,
    target: Target | None = None,
    names: Sequence[str] | None = None,
) -> Iterator[pl.DataFrame]:
    expected = [Expected(field.column, field.known_levels) for field in inputs.fields.values()]
    if target:
        expected.append(Expected(target.column, target.names))
    return checked_frames(table_of(storage, dataset), expected, names)
