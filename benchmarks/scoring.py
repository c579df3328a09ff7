"""The scorer alone, with no HTTP: what curves, pairs and reasons add to a plain prediction."""

from benchmarks.customers import CATEGORIES, NUMBERS, customers
from benchmarks.racing import line, race
from core.scoring.scorer import Scorer
from tests.core.helpers import NO_VALIDATION, fit, records

COLUMNS = customers(5_000)
ROWS = records(COLUMNS)
CURVED = {
    "columns": {name: {"knots": 8} for name in NUMBERS},
    "interactions": [NUMBERS[:2], [NUMBERS[2], CATEGORIES[0]], CATEGORIES[1:3], NUMBERS[3:5]],
}


def scorer(**settings):
    model = fit(COLUMNS, "logistic", "left", lambda_=1e-3, **NO_VALIDATION, **settings)
    return Scorer(model.predictor)


def curves_and_reasons():
    plain, curved = scorer(), scorer(**CURVED)
    seconds, _ = race(
        {
            "plain row": lambda: [plain.predict([row]) for row in ROWS],
            "curved row": lambda: [curved.predict([row]) for row in ROWS],
            "explained row": lambda: [plain.predict([row], explain=True) for row in ROWS],
            "plain rows": lambda: plain.predict(ROWS),
            "curved rows": lambda: curved.predict(ROWS),
            "explained rows": lambda: plain.predict(ROWS, explain=True),
        },
        rounds=7,
    )
    each = {name: 1e6 * total / len(ROWS) for name, total in seconds.items()}
    for work, rows, most in [("One row", "row", 3), ("Each of 5,000 rows", "rows", None)]:
        base, shaped = each[f"plain {rows}"], f"{work}, with 10 splines and 4 interactions"
        yield line(shaped, each[f"curved {rows}"], "plain", base, "µs", at_most=most)
        yield line(f"{work}, with reasons", each[f"explained {rows}"], "plain", base, "µs")


BENCHMARKS = [curves_and_reasons]
