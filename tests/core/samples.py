"""Seeded tables, and the settings that cover every type and solver."""

import numpy as np

REGRESSIONS = [
    {"type": "linear"},
    {"type": "ridge", "lambda_": 0.05},
    {"type": "lasso", "lambda_": 0.05},
    {"type": "elastic_net", "lambda_": 0.05},
]
LOGISTICS = [
    {"type": "logistic", "target": target, **penalty}
    for target in ("flag", "kind")
    for penalty in ({"lambda_": 0}, {"lambda_": 0.02}, {"lambda_": 0.02, "l1_ratio": 0.7})
]
BAYES = [{"type": "naive_bayes", "target": target} for target in ("flag", "kind")]
RATES = [
    {"type": "poisson", "target": "visits", "lambda_": 0},
    {"type": "gamma", "lambda_": 0.02},
    {"type": "tweedie", "target": "visits", "lambda_": 0.02, "l1_ratio": 0.7},
]
TARGETS = ("y", "flag", "kind", "visits")


def mixed(seed=0, rows=120):
    """Numbers, a category and a boolean, with a number, a flag, three classes and a count."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    colour = random.choice(["red", "green", "blue"], rows, p=[0.6, 0.25, 0.15])
    member = random.random(rows) < 0.4
    signal = a - 0.5 * b + 0.8 * (colour == "green") + 0.5 * member
    return {
        "a": 3 * a + 10,
        "b": 0.6 * a + b,
        "c": c,
        "colour": colour,
        "member": member,
        "y": 5 + signal + random.normal(size=rows),
        "flag": signal + random.logistic(size=rows) > 0.3,
        "kind": np.array(["low", "mid", "top"])[
            np.digitize(signal + 2 * random.logistic(size=rows), [-1, 1.5])
        ],
        "visits": random.poisson(np.exp(signal / 3)),
    }


def with_other_targets_excluded(settings):
    target = settings.get("target", "y")
    return {"exclude": [name for name in TARGETS if name != target], **settings}


def name_of(settings):
    return "-".join(str(value) for value in settings.values())
