"""No leak is called good, and no rare event is judged by percentage points alone."""

import numpy as np
import pytest

from core.audit.standing import standing_of
from core.evaluation.assessment import assess
from tests.core.audit.tables import by_name, checks, drawn, table
from tests.core.helpers import NO_VALIDATION, codes, fit, read

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.normal(size=(2, 300))
SCORE = X + NOISE
BAND = np.digitize(SCORE, [-0.7, 0.7])
SENTENCES = np.array(
    [
        "the customer was not at all happy with how this went",
        "the customer had mixed feelings about how it all went",
        "the customer was very pleased with the way that things went",
    ]
)
WORDS = np.array([f"w{n}" for n in range(200)])


def leakage(model):
    return by_name(model.audit.diagnostics)["leakage"]


def chatter():
    return [" ".join(RANDOM.choice(WORDS, 8)) for _ in X]


def test_auto_leaves_out_a_band_of_the_target_unless_it_is_named():
    columns = {"x": X, "remark": SENTENCES[BAND], "stars": BAND + 1, "y": SCORE}
    model = fit(columns, "auto")
    assert model.summary.settings.features == ["x"]
    assert {("leak_left_out", "remark"), ("leak_left_out", "stars")} <= codes(model)
    named = fit(columns, "auto", features=["x", "remark"])
    assert (leakage(named).verdict, leakage(named).columns) == ("fail", ["remark"])
    assert assess(named).fit.verdict == "unknown" and "'remark'" in assess(named).fit.reason
    assert standing_of(named).verdict == "fail"


def test_auto_leaves_out_the_colour_of_a_rating(shared_data):
    data, others = read(shared_data / "zomato.csv"), {"Aggregate rating", "Rating color", "Votes"}
    exclude = [column.name for column in data.columns if column.name not in others]
    model = fit(data, "auto", "Aggregate rating", exclude=exclude, **NO_VALIDATION)
    assert model.summary.settings.features == ["Votes"]
    assert ("leak_left_out", "Rating color") in codes(model)


@pytest.mark.parametrize("type", ["linear", "auto"])
def test_a_law_of_nature_is_good(type):
    model = fit({"volts": X, "y": 3 * X + NOISE / 1_000}, type)
    assert assess(model).fit.verdict == "good" and assess(model).validation.r2 > 0.9999


def test_auto_keeps_groups_that_differ_by_nature():
    kind = RANDOM.integers(0, 3, 300)
    model = fit({"animal": np.array(["cat", "dog", "cow"])[kind], "y": 10 * kind + NOISE}, "auto")
    assert assess(model).fit.verdict == "good"


@pytest.mark.parametrize("kind", ["text", "list"])
def test_a_word_that_gives_the_target_away(kind):
    tags = np.array(["poor", "fair", "great"])[BAND]
    notes = [f"{words} {tag}" for words, tag in zip(chatter(), tags, strict=True)]
    notes = notes if kind == "text" else [note.replace(" ", ",") for note in notes]
    asked = {"columns": {"notes": {"as": kind}}, "lambda_": 0.01}
    found = leakage(fit({"x": X, "notes": notes, "y": SCORE}, "ridge", **asked))
    assert (found.verdict, found.columns) == ("fail", ["notes"])


def test_a_vocabulary_that_fits_its_training_rows_is_no_leak():
    model = fit({"x": X, "notes": chatter(), "y": SCORE > 0}, "logistic", lambda_=1e-5)
    assert assess(model).train.accuracy == 1 and leakage(model).verdict == "pass"


@pytest.mark.parametrize(("later", "verdict"), [(0.039, "fail"), (0.004, "fail"), (0.012, "pass")])
def test_rare_events_are_calibrated_by_ratio(later, verdict):
    random, day = np.random.default_rng(0), np.arange(20_000)
    x, rate = random.normal(size=20_000), np.where(day < 16_000, 0.012, later)
    columns = {"day": day, "x": x, "y": random.random(20_000) < rate * np.exp(x / 2 - 1 / 8)}
    asked = {"features": ["x"], "lambda_": 0, "validation": {"time": "day", "holdout": 0.2}}
    assert checks(columns, "logistic", **asked)["calibration"].verdict == verdict


def test_class_weights_do_not_bend_straight_log_odds():
    def verdict(seed, bend=0):
        x, z = np.random.default_rng(seed).normal(size=(2, 400))
        columns = {"x": x, "z": z, "y": drawn(seed, 1.5 * x + z / 2 + bend * z**2 - 3.5)}
        return checks(columns, "logistic", class_weight="balanced")["linearity"].verdict

    assert [verdict(seed) for seed in range(10)] == ["pass"] * 10
    assert verdict(0, bend=2) == "fail"


def test_settings_for_a_column_that_is_no_feature_get_a_warning():
    data, columns = table({"x": X, "z": NOISE, "y": SCORE}), {"z": {"degree": 2}, "x": {"knots": 1}}
    assert codes(fit(data, "ridge", features=["x"], columns=columns)) == {("unused_setting", "z")}
