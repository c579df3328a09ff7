"""Tiny, degenerate and lopsided tables end in a model that serves, or in an error of ours."""

import json

import numpy as np
import pytest

from core.artifact import stored
from core.errors import LinealError
from core.evaluation.assessment import assess
from tests.core.helpers import fit, predict, records, table_of

TYPES = ["linear", "ridge", "lasso", "elastic_net", "logistic", "naive_bayes"]


def odd_column(random, rows):
    pools = [
        random.normal(size=rows) * 10.0 ** random.integers(-30, 30),
        random.normal(size=rows) + 1e13,
        [0.1],
        [0, 0, 0, 0, 1],
        ["a", "b", "c"],
        ["only"],
        [True, False],
        [None],
        ["2024-01-13", "2024-02-20", "2031-07-01"],
        ["some words of text here", "other words entirely now again", "!!! ???"],
    ]
    pool = list(pools[random.integers(len(pools))])
    gaps = random.choice([0, 0, 0.2, 0.9])
    return [
        None if random.random() < gaps else pool[random.integers(len(pool))] for _ in range(rows)
    ]


def odd_request(random):
    rows, type = random.choice([1, 2, 3, 6, 21, 45]), TYPES[random.integers(6)]
    columns = {f"x{n}": odd_column(random, rows) for n in range(random.integers(0, 4))}
    options = {"features": [list(columns)], "validation": [{"holdout": 0.5}, {"folds": 20}]}
    if type in ("logistic", "naive_bayes"):
        y = random.choice(
            3,
            rows,
            p=random.permutation([0.9, 0.1, 0] if random.random() < 0.6 else [0.5, 0.45, 0.05]),
        )
        options |= {"class_weight": ["balanced"]}
    else:
        y = random.normal(size=rows) * random.choice([0, 1e-20, 1, 1e20]) + random.choice([0, 5])
    if type != "naive_bayes":
        options |= {"intercept": [False], "standardize": [False]}
        options |= {"interactions": [[["x0", "x1"]]], "columns": [{"x0": {"degree": 3}}]}
    if type not in ("linear", "naive_bayes"):
        options |= {"lambda_": [0, 1e-3, 1e6]}
    if columns:
        options["validation"] += [{"group": "x0"}, {"time": "x0"}]
    settings = {
        name: some[random.integers(len(some))]
        for name, some in options.items()
        if random.random() < 0.25
    }
    if type != "naive_bayes" and random.random() < 0.15:
        settings |= {
            "solver": random.choice(["batch", "stochastic", "mini_batch"]),
            "max_epochs": 20,
        }
    return columns | {"y": y}, {"type": type, **settings}


@pytest.mark.parametrize("seed", range(150))
def test_an_odd_table(seed):
    columns, settings = odd_request(np.random.default_rng(seed))
    try:
        model = fit(table_of(columns, chunk_rows=16), **settings)
    except LinealError as error:
        assert error.code != "not_converged", error
        return
    model = stored.load(stored.dump(model))
    answers = predict(model, *records(columns), explain=True)
    assert len(answers) == len(columns["y"])
    json.dumps([answers, model.summary.model_dump(), assess(model).model_dump()], allow_nan=False)
