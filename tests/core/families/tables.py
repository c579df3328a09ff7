"""Seeded tables of counts and amounts whose true model is known."""

import numpy as np

POWERS = {"poisson": 1, "gamma": 2, "tweedie": 1.5}


def draw(random, mean, power, dispersion=1.0):
    if power == 1:
        return random.poisson(mean)
    if power == 2:
        return random.gamma(1 / dispersion, mean * dispersion)
    events = random.poisson(mean ** (2 - power) / (2 - power) / dispersion)
    return random.gamma(
        events * (2 - power) / (power - 1), dispersion * (power - 1) * mean ** (power - 1)
    )


def policies(power, seed=0, rows=400, rate=1.0, also=lambda a, b: 0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    region = random.choice(["east", "north", "west"], rows, p=[0.6, 0.25, 0.15])
    years = random.uniform(0.2, 3, rows)
    mean = rate * years * np.exp(0.5 * a - 0.3 * b + 0.4 * (region == "north") + also(a, b))
    return {
        "a": 3 * a + 10,
        "b": b,
        "region": region,
        "years": years,
        "y": draw(random, mean, power),
    }


def design(columns, levels=("north", "west")):
    return np.column_stack(
        [columns["a"], columns["b"], *(columns["region"] == one for one in levels)]
    )
