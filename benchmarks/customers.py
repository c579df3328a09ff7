"""The table that serving is measured on: 10 numbers, 5 categories, and whether a customer left."""

import numpy as np

NUMBERS = [f"number_{n}" for n in range(10)]
CATEGORIES = [f"category_{n}" for n in range(5)]


def customers(rows, seed=0):
    random = np.random.default_rng(seed)
    numbers, codes = random.normal(50, 10, (10, rows)).round(2), random.integers(0, 8, (5, rows))
    signal = (numbers[0] - numbers[1]) / 10 + (codes[0] > 4) - 1.5 + random.logistic(size=rows)
    levels = np.array([f"level {letter}" for letter in "abcdefgh"], dtype=object)
    columns = zip(NUMBERS + CATEGORIES, [*numbers, *levels[codes]], strict=True)
    return dict(columns) | {"left": np.array(["no", "yes"], dtype=object)[(signal > 0) * 1]}
