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


def fickle_customers(rows, seed=0):
    """The same columns, where leaving follows a curve of each number and four pairs."""
    columns = customers(rows, seed)
    z = [(columns[name] - 50) / 10 for name in NUMBERS]
    high = [columns[name] > "level d" for name in CATEGORIES]
    signal = sum(np.sin(2 * x + turn) for turn, x in enumerate(z)) + 0.7 * sum(high) - 1.75
    signal += z[0] * z[1] + z[2] * z[3] + 1.5 * z[4] * high[0] + 2 * (high[1] ^ high[2]) - 1
    signal += np.random.default_rng(seed + 1).logistic(size=rows)
    return columns | {"left": np.array(["no", "yes"], dtype=object)[(signal > 0) * 1]}
