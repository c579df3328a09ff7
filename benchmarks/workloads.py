"""Tables of any size in each direction, and the models that bulk scoring is measured on."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Workload(NamedTuple):
    type: str
    numbers: int = 10
    levels: tuple[int, ...] = (8,) * 5
    """How many each category has."""
    classes: int = 0
    vocabulary: int = 0
    """Of a column with twenty words in a cell."""

    @property
    def training(self):
        return self.table(max(5_000, 8 * (self.numbers + sum(self.levels) + self.vocabulary)))

    @property
    def settings(self):
        columns = {f"category_{n}": {"as": "category"} for n in range(len(self.levels))}
        columns |= {"note": {"as": "text"}} if self.vocabulary else {}
        penalty = {"lambda": 1e-3} if self.type in ("ridge", "logistic") else {}
        return {"type": self.type, "target": "y", "columns": columns, **penalty}

    def new_rows(self, rows):
        return self.table(rows, seed=1).drop(columns="y")

    def table(self, rows, seed=0):
        random = np.random.default_rng(seed)
        numbers = random.normal(50, 10, (self.numbers, rows)).round(2)
        columns = {f"number_{n}": x for n, x in enumerate(numbers)}
        y = np.sin(numbers[0] / 10) + numbers[1] / 10 + random.normal(size=rows)
        for n, count in enumerate(self.levels):
            codes = random.permutation(rows) % count
            columns[f"category_{n}"] = _spelt(count, "level ")[codes]
            y += codes % 2
        if self.vocabulary:
            words = _spelt(self.vocabulary, "w")[random.integers(0, self.vocabulary, (rows, 20))]
            columns["note"] = [*map(" ".join, words)]
        if self.classes:
            y = _spelt(self.classes, "class ")[y.argsort().argsort() * self.classes // rows]
        return pd.DataFrame(columns | {"y": y})


def _spelt(count, prefix):
    """In letters, since Lineal would read a quantity in digits."""
    letters = str.maketrans("0123456789", "abcdefghij")
    return np.array([prefix + str(n).translate(letters) for n in range(count)], dtype=object)
