"""Reasons and intervals for many rows, which are worked out apart from those of one."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pandas import DataFrame

from tests.core.effects.examples import RECIPES, example, rows_to_score
from tests.core.helpers import NO_VALIDATION, fit, predict, records
from tests.rounding import up_to_rounding

ROWS = rows_to_score(0) + rows_to_score(1)


@pytest.mark.parametrize("recipe", RECIPES)
def test_many_rows_get_what_each_would_alone(recipe):
    model = example(recipe)
    asked = {"explain": True, "interval": 0.9 if model.predictor.uncertainty else None}
    alone = [predict(model, row, **asked)[0] for row in ROWS]
    assert predict(model, *ROWS, **asked) == up_to_rounding(alone, rel=1e-10, abs=1e-11)


@pytest.mark.parametrize(
    "features",
    [["x"], ["shop"], ["shop", "day", "till"], ["x", "z", "shop", "day"], ["x", "twice", "z"]],
    ids=" ".join,
)
@pytest.mark.parametrize("origin", [0, 1e6])
def test_textbook_intervals_are_those_of_statsmodels(features, origin):
    random = np.random.default_rng(0)
    x, z, y = random.normal(size=(3, 600))
    counts = {"shop": 40, "day": 7, "till": 3}
    levels = {
        name: [f"{name} {chr(97 + n // 26)}{chr(97 + n % 26)}" for n in random.permutation(600) % k]
        for name, k in counts.items()
    }
    columns = {"x": x, "twice": 2 * z, "z": z, "y": x + y} | levels
    kept = [name for name in features if name != "twice"]
    textbook = smf.ols(f"y ~ {' + '.join(kept)}", DataFrame(columns)).fit().get_prediction()
    moved = columns | {"x": x + origin}
    model = fit(moved, "linear", features=features, **NO_VALIDATION)
    found = [answer["interval"] for answer in predict(model, *records(moved), interval=0.9)]
    np.testing.assert_allclose(found, textbook.conf_int(obs=True, alpha=0.1), atol=1e-8)
