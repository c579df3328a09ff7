"""ONNX and SQL read cased levels, new pairs, offsets and low numbers as the scorer does."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from tests.core.exports.engines import assert_same_answers
from tests.core.helpers import NO_VALIDATION, fit, records

UNITS = ["mW", "MW", "kW", "Ωm", "ωm", "2 Mb", "2 MB"]


@pytest.mark.parametrize("settings", [{"type": "linear"}, {"type": "ridge", "lambda_": 0.01}])
def test_cased_levels_and_new_pairs(engine, settings):
    cells = [(g, h) for n, g in enumerate(UNITS) for h in ["a", "A", "b", None][n % 3 :]] * 3
    x, y = np.random.default_rng(0).normal(size=(2, len(cells)))
    columns = dict(zip("gh", zip(*cells, strict=True), strict=True)) | {"x": x, "y": y}
    cased = {name: {"match_case": True} for name in "gh"}
    pairs = [["g", "h"], ["x", "g"]]
    model = fit(columns, columns=cased, interactions=pairs, **settings, **NO_VALIDATION)
    others = [" MW ", "mw", "KW", "ΩM", "new", None]
    rows = [{"g": g, "h": h, "x": 0.5} for g in UNITS + others for h in [*"aAbBc", None]]
    assert_same_answers(engine, model, rows)


def test_a_level_seen_at_one_number(engine):
    columns = {"g": [*"aaabbbcc"], "x": [1, 2, 3, 1, 2, 4, 3, 3], "y": [1, 3, 4, 9, 7, 2, 5, 6]}
    model = fit(columns, "linear", interactions=[["g", "x"]])
    assert_same_answers(engine, model, [{"g": g, "x": x} for g in "abcd" for x in (3.0, 8.0, None)])


@pytest.mark.parametrize("utc", [False, True])
def test_offsets(engine, utc):
    moments = [datetime(2024, 1, 29) + timedelta(hours=n) for n in range(200)]
    columns = {
        "at": [f"{at}+01:00" for at in moments],
        "y": np.random.default_rng(0).normal(size=200),
    }
    model = fit(columns, "linear", columns={"at": {"utc": utc}}, **NO_VALIDATION)
    asked = ["2024-02-01T00:15:00Z", "2024-02-01 00:15", "2024-02-01"]
    if not (utc and engine == "onnx"):
        asked += [
            "2024-02-01T00:15:07+02:00",
            "2024-01-31 23:15-05:30",
            "2024-02-01T00:15:07.5+11:00",
        ]
    assert_same_answers(engine, model, records({"at": asked}), tolerance=1e-8)


@pytest.mark.parametrize("transform", ["log", "log1p"])
def test_numbers_too_low_for_a_logarithm(engine, transform):
    settings = {"columns": {"x": {"transform": transform, "clip": True, "knots": 1}}}
    model = fit({"x": [2, 3, 5, 9, 20], "y": [1, 4, 2, 8, 5]}, "linear", **settings)
    assert_same_answers(engine, model, records({"x": [-20.0, -1.0, -0.5, 0.0, 1.0, 4.0, None]}))
