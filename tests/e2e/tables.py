"""Generated tables."""

import numpy as np
import polars as pl


def noisy_line(rows, columns=3, seed=0):
    """CSV in which y is 1 + x0 + 2·x1 + ... plus noise."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)).round(4)
    y = 1 + x @ np.arange(1, columns + 1) + random.normal(size=rows)
    frame = pl.DataFrame(x, schema=[f"x{index}" for index in range(columns)])
    return frame.with_columns(y=y.round(4)).write_csv().encode()


def endless_training(api):
    """A request that runs until it is stopped: tiny steps, and a million epochs to take them in."""
    return {
        "type": "linear",
        "target": "y",
        "dataset": api.upload(noisy_line(4000))["id"],
        "solver": "stochastic",
        "learning_rate": 1e-12,
        "max_epochs": 1_000_000,
    }


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
