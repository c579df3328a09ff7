"""Where a search starts: the caller's request, as plain ridge or logistic regression."""

import numpy as np

from core.fitting.request import check_request
from core.profile.disguises import looks_like_codes
from core.profile.variables import Quantities
from core.settings import FOR_CLASSES, Settings, Task
from core.tables.columns import Column
from core.tables.table import Table
from core.tables.values import read_series

_MOST_CODED_CLASSES = 20


def plain_request(table: Table, asked: Settings) -> Settings:
    target = check_request(asked, table.columns, table.rows).target
    for_classes = any(getattr(asked, name) is not None for name in FOR_CLASSES)
    task = asked.task or ("classification" if for_classes else _task_of(table, target, asked))
    plain_type = "ridge" if task == "regression" else "logistic"
    return asked.model_copy(update={"type": plain_type, "task": None})


def _task_of(table: Table, target: Column, asked: Settings) -> Task:
    """Numbers are quantities, unless they are a flag or a few codes."""
    if target.type == "duration" or asked.of(target.name).transform:
        return "regression"
    if target.type != "number":
        return "classification"
    parts = (read_series(target, frame.to_series())[0] for frame in table.frames([target.name]))
    numbers = Quantities(np.concatenate([part.to_numpy() for part in parts]))
    distinct, counts = numbers.tally
    is_flag = len(distinct) == 2 and (counts.min() > 1 or distinct.tolist() == [0, 1])
    is_coded = len(distinct) <= _MOST_CODED_CLASSES and looks_like_codes(target.name, numbers)
    return "classification" if is_flag or is_coded else "regression"
