"""Seeded tables that are clean or have one planted defect, and ways to read their audits."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from core.audit.checklist import NOT_COMPUTED
from core.tables.columns import Column
from core.tables.table import Table
from tests.core.helpers import NO_VALIDATION, fit, table_of

TYPES = ("linear", "ridge", "lasso", "logistic", "naive_bayes")


def table(columns, chunk_rows=65_536):
    """Numbers and categories, without the cost of reading a file. NaN is a missing value."""
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    is_text = {name: values.dtype.kind == "U" for name, values in arrays.items()}
    arrow = pa.table(
        {
            name: values if is_text[name] else pa.array(values * 1.0, mask=np.isnan(values))
            for name, values in arrays.items()
        }
    )
    sink = pa.BufferOutputStream()
    pq.write_table(arrow, sink, row_group_size=chunk_rows)
    typed = [Column(name=name, type="category" if is_text[name] else "number") for name in arrays]
    return Table(partial(pa.BufferReader, sink.getvalue()), typed)


def diagnose(columns, type="linear", chunk_rows=65_536, **settings):
    model = fit(table(columns, chunk_rows), type, **NO_VALIDATION | settings)
    return model.audit.diagnostics


def checks(columns, type="linear", **settings):
    return by_name(diagnose(columns, type, **settings))


def by_name(diagnostics):
    assert NOT_COMPUTED not in [check.finding for check in diagnostics.checks]
    return {check.name: check for check in diagnostics.checks}


def clean(seed, rows=200):
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=rows), random.uniform(1, 10, rows), random.normal(size=rows)
    group = random.choice(["north", "south", "east", "west"], rows, p=[0.5, 0.3, 0.19, 0.01])
    y = 2 * a + 0.5 * b - c + (group == "south") + random.normal(size=rows)
    return {"a": a, "b": b, "c": c, "group": group, "y": y}


def clean_classes(seed, rows=200):
    columns = clean(seed, rows)
    log_odds = columns["a"] - 0.3 * (columns["b"] - 5) + (columns["group"] == "south")
    return columns | {"y": drawn(seed, log_odds)}


def drawn(seed, log_odds):
    noise = np.random.default_rng([seed, 1]).logistic(size=len(log_odds))
    return np.where(log_odds + noise > 0, "yes", "no")


def _noise(seed, rows):
    return np.random.default_rng([seed, 2]).normal(size=rows)


def curved(seed, rows=200):
    columns = clean(seed, rows)
    return columns | {"y": columns["y"] + 0.15 * (columns["b"] - 5) ** 2}


def fanned(seed, rows=200):
    """The noise is a share of the value."""
    columns = clean(seed, rows)
    return columns | {"y": np.exp(0.3 * columns["b"] + 0.3 * _noise(seed, rows))}


def fanned_about_a_line(seed, rows=200):
    columns = clean(seed, rows)
    return columns | {"y": 2 * columns["a"] + columns["b"] * (1 + _noise(seed, rows))}


def collinear(seed, rows=200):
    columns = clean(seed, rows)
    return columns | {"sum": columns["a"] + columns["c"] + 0.1 * _noise(seed, rows)}


def leaking(seed, rows=200):
    columns = clean(seed, rows)
    return columns | {"leak": 1.2 * columns["y"] + 0.05 * _noise(seed, rows)}


def with_outliers(seed, rows=200):
    columns = clean(seed, rows)
    return columns | {"y": columns["y"] + 10 * (np.arange(rows) % 70 == 7)}


def overfitted(seed, rows=60):
    x = np.random.default_rng(seed).normal(size=(35, rows))
    y = 3 * x[0] + 2 * x[1] + 1.5 * _noise(seed, rows)
    return {f"x{place}": values for place, values in enumerate(x)} | {"y": y}


def awkward(seed):
    """A small table of awkward columns, and a request for it."""
    random = np.random.default_rng(seed)
    rows, type = int(random.choice([2, 3, 5, 12, 40, 90])), TYPES[seed % len(TYPES)]
    x = random.normal(size=rows)
    kinds = {
        "plain": x,
        "copy": 3 * x,
        "huge": random.normal(size=rows) * 1e100,
        "tiny": random.normal(size=rows) * 1e-100,
        "late": 1.7e12 + np.arange(rows),
        "flag": np.arange(rows) == 0,
        "spike": np.where(np.arange(rows) == 1, 1e9, 0),
        "half_missing": [None if n % 2 else float(n) for n in range(rows)],
        "constant_or_missing": [None if n % 2 else 1 for n in range(rows)],
        "level": random.choice(list("abcdefghijklmnop"), rows),
        "day": (np.datetime64("2024-01-01") + random.integers(0, 90, rows)).astype(str),
        "words": [" ".join(random.choice(["to", "be", "or", "not", "it"], 9)) for _ in x],
    }
    columns = {name: kinds[name] for name in random.choice([*kinds], seed % 4 + 1, replace=False)}
    targets = [x, 2 * x + 1e9, np.ones(rows), np.exp(9 * x), random.normal(size=rows) * 1e-90]
    if type in ("logistic", "naive_bayes"):
        targets = [x > np.median(x), np.arange(rows) % 3, np.arange(rows) == 0]
    settings = {"type": type, **NO_VALIDATION}
    if random.random() < 0.3:
        columns["w"] = random.choice([1e-3, 1, 1e6]) * random.uniform(0.1, 1, rows)
        settings["weights"] = "w"
    if type != "naive_bayes" and random.random() < 0.3:
        settings["intercept"] = False
    y = targets[random.integers(len(targets))]
    return table_of(columns | {"y": y}, chunk_rows=int(random.choice([2, 100]))), settings
