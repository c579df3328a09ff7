"""A small table with every kind of oddity, and models of it, for the tests of each way to score."""

import polars as pl

from tests.e2e.harness import ok
from tests.e2e.tables import records

TRAINING = records(
    size=[50, 60, 70, 80, 90, 100, 110, 120],
    area=["north", "south", "nörth-east", "north", "south", "nörth-east", "north", "south"],
    lift=[True, False, False, True, True, False, True, False],
    price=[150, 165, 215, 240, 262, 301, 333, 349],
    sold=["no", "no", "yes", "no", "yes", "yes", "no", "yes"],
    grade=[1, 1, 2, 2, 3, 3, 2, 3],
)
# The third has a missing value and a new level, and the fourth is far out.
ASKED = records(
    id=[7, 8, 9, 10],
    size=[55.5, 95.0, None, 9000.0],
    area=["south", "nörth-east", "west", "north"],
    lift=[True, False, True, False],
)
FRAME = pl.DataFrame(ASKED)
MODELS = {"price": "linear", "sold": "logistic", "grade": "naive_bayes"}


def train_homes(api):
    """Each model's name, by its target."""
    existing = {item["name"] for item in ok(api.get("/models?limit=1000"))["items"]}
    for target, kind in MODELS.items():
        if f"homes-{target}" not in existing:
            features = ["size", "area", "lift"]
            api.train(f"homes-{target}", type=kind, target=target, rows=TRAINING, features=features)
    return {target: f"homes-{target}" for target in MODELS}


def expected(api, model, **options):
    """What /predict says of the asked rows, one at a time."""
    return [api.predict(model, row, **options)["predictions"][0] for row in ASKED]


def rows_counted(api, model):
    start = f'lineal_predictions_total{{model="{model}"}} '
    lines = [line for line in api.get("/metrics").text.splitlines() if line.startswith(start)]
    return float(lines[0].removeprefix(start)) if lines else 0
