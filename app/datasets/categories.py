"""Columns of numbers that their sender calls categories, such as a data frame's categoricals.

They are stored as numbers, so that SQL sorts them so and a model's classes stay numbers.
"""

from collections.abc import Sequence

from app.state.datasets import Dataset
from core.errors import InputError, did_you_mean
from core.settings import REGRESSORS, Settings
from core.tables.cells.words import level_key
from core.tables.columns import Column


def numbers_among(names: Sequence[str], columns: Sequence[Column]) -> list[str] | None:
    """As the dataset spells them. A column of another type needs no such mark."""
    by_key = {level_key(column.name): column for column in columns}
    for name in names:
        if level_key(name) not in by_key:
            hint = did_you_mean(name, [column.name for column in columns])
            detail = f"The table has no column '{name[:100]}' to take as a category.{hint}"
            raise InputError("unknown_column", detail, name)
    asked = set(map(level_key, names))
    return [c.name for key, c in by_key.items() if key in asked and c.type == "number"] or None


def with_categories(settings: Settings, dataset: Dataset) -> Settings:
    """The request, with each that the model will use read as a category, unless it has an `as`."""
    columns = {
        name: settings.of(name).model_copy(update={"as_type": "category"})
        for name in dataset.categories or ()
        if _is_used(name, settings) and settings.of(name).as_type is None
    }
    return settings.model_copy(update={"columns": settings.columns | columns})


def _is_used(name: str, settings: Settings) -> bool:
    if name == settings.target:
        task = settings.task or settings.implied_task
        return settings.classifies or (settings.type not in REGRESSORS and task != "regression")
    if name in (*settings.exclude, settings.exposure, settings.weights, settings.counts):
        return False
    if settings.features is not None:
        return name in settings.features
    return name not in (settings.cluster, settings.validation.time, settings.validation.group)
