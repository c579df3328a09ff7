"""The scorer alone, with no HTTP: what curves, pairs and reasons add to a plain prediction."""

import time
from functools import partial

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.customers import CATEGORIES, NUMBERS, customers
from benchmarks.racing import line, race, take_turns
from benchmarks.workloads import Workload
from core.scoring.scorer import Scorer
from tests.core.helpers import NO_VALIDATION, fit, records

COLUMNS = customers(5_000)
ROWS = records(COLUMNS)
CURVED = {
    "columns": {name: {"knots": 8} for name in NUMBERS},
    "interactions": [NUMBERS[:2], [NUMBERS[2], CATEGORIES[0]], CATEGORIES[1:3], NUMBERS[3:5]],
}

REASONS, INTERVALS = {"explain": True}, {"interval": 0.9}
EXTRAS = {
    "`logistic`": (Workload("logistic", classes=2), [REASONS]),
    "`logistic` with 40 classes": (Workload("logistic", classes=40), [REASONS]),
    "`naive_bayes` on text": (Workload("naive_bayes", classes=10, vocabulary=2_000), [REASONS]),
    "`additive`": (Workload("additive"), [REASONS, INTERVALS]),
    "`linear`": (Workload("linear"), [REASONS, INTERVALS]),
    "`linear` with 300 numbers": (Workload("linear", numbers=300), [REASONS, INTERVALS]),
    "`linear` with 1,000 levels": (Workload("linear", levels=(900, 90, 10)), [INTERVALS]),
    "`linear` on text": (Workload("linear", vocabulary=500), [INTERVALS]),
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


def in_bulk(scorer, frame, explain=False, interval=None):
    """A part at a time, as a file is scored. It gives the first."""
    first, *others = frame.iter_slices(scorer.rows_at_once(explain, interval))
    for part in others:
        scorer.score_frame(part, explain=explain, interval=interval)
    return scorer.score_frame(first, explain=explain, interval=interval)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def figures_of(answer):
    explained = answer.get("explanation", {}).get("contributions", {})
    return [
        *answer.get("probabilities", {}).values(),
        *answer.get("interval", ()),
        *explained.values(),
    ]


def reasons_and_intervals():
    for name, (workload, extras) in EXTRAS.items():
        model = fit(dict(workload.training.items()), **workload.settings)
        ours = Scorer(model.predictor)
        frame = pl.from_pandas(workload.new_rows(20_000 if workload.vocabulary else 50_000))
        rows = frame.head(2_000).to_dicts()
        for asked in extras:
            ways = {
                "plain frame": partial(in_bulk, ours, frame),
                "frame": partial(in_bulk, ours, frame, **asked),
                "plain records": partial(ours.predict, rows),
                "records": partial(ours.predict, rows, **asked),
            }
            singly = [figures_of(*ours.predict([row], **asked)) for row in rows[:50]]
            for found in (ours.records(ways["frame"](), 0, 50), ways["records"]()[:50]):
                np.testing.assert_allclose([*map(figures_of, found)], singly, atol=1e-9)
            with threadpool_limits(1):  # Plain scoring has no use for a second core.
                seconds = take_turns({way: partial(cpu_seconds, ways[way]) for way in ways}, 3)
            extra = "reasons" if asked is REASONS else "intervals"
            for form, work in [
                ("frame", f"A frame of {len(frame):,} rows"),
                ("records", "2,000 records"),
            ]:
                more, plain = 1e3 * seconds[form], 1e3 * seconds[f"plain {form}"]
                yield line(f"{work}, {name}, with {extra}", more, "plain", plain, "ms", at_most=4)


BENCHMARKS = [curves_and_reasons, reasons_and_intervals]
