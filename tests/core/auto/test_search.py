import numpy as np
import pytest

from core import training
from core.artifact import stored
from core.auto import search
from core.evaluation.assessment import assess
from core.execution.passes import Runner
from core.settings import as_request
from tests.core.helpers import NO_VALIDATION, fit, outputs, records, table_of
from tests.rounding import up_to_rounding

ROWS = 400


@pytest.fixture
def random():
    return np.random.default_rng(0)


def auto(data, **settings):
    return fit(data, "auto", **NO_VALIDATION | settings)


def curved(random):
    x, z = random.uniform(-2, 2, (2, ROWS))
    return {"x": x, "z": z, "y": abs(x) + x * z + random.normal(0, 0.1, ROWS)}


def test_a_straight_line_is_left_alone(random):
    x, z = random.normal(size=(2, ROWS))
    request = as_request(
        auto({"x": x, "z": z, "y": x - z + random.normal(size=ROWS)}).summary.request
    )
    assert request == {"type": "ridge", "target": "y", **NO_VALIDATION}


def test_finds_a_bend_and_a_product(random):
    summary = auto(curved(random)).summary
    assert (
        as_request(summary.request)["columns"].keys() == {"x"}
        and as_request(summary.request)["columns"]["x"]["knots"]
    )
    assert [*map(set, as_request(summary.request)["interactions"])] == [{"x", "z"}]
    (winner,) = (entry for entry in summary.leaderboard if entry.winner)
    assert (as_request(winner.request), winner.type) == (as_request(summary.request), summary.type)
    assert winner.score == pytest.approx(0.1, rel=0.2)
    scores = [entry.score for entry in summary.leaderboard]
    assert scores == sorted(scores)


def test_finds_codes_and_a_sentinel(random):
    shop, days = random.integers(1, 13, ROWS), random.uniform(1, 30, ROWS).round(1)
    never = random.random(ROWS) < 0.3
    y = random.normal(size=13)[shop] + np.where(never, 0, days / 10) + random.normal(0, 0.1, ROWS)
    columns = as_request(
        auto({"shop": shop, "days": np.where(never, 999, days), "y": y}).summary.request
    )
    assert columns["columns"] == {"shop": {"as": "category"}, "days": {"missing": [999]}}


def test_logs_are_scored_in_own_units_and_take_a_new_zero(random):
    size = random.lognormal(6, 1, ROWS)
    price = np.sqrt(size) * random.lognormal(0, 0.05, ROWS)
    model = auto({"size": size, "y": price})
    logs = {"size": {"transform": "log1p", "clip": True}, "y": {"transform": "log"}}
    assert as_request(model.summary.request)["columns"] == logs
    (winner,) = (entry for entry in model.summary.leaderboard if entry.winner)
    assert winner.score == pytest.approx(np.std(price - np.sqrt(size)), rel=0.1)
    assert outputs(model, [{"size": 0}]) == pytest.approx([1], abs=0.2)


def test_one_negative_row_does_not_break_the_validation_model_that_lacks_it(random):
    size = random.lognormal(3, 1, 100)
    y = np.log(size)
    size[0], y[1] = -5, -1
    model = fit({"size": size, "y": y}, "auto")
    assert assess(model).validation.rows == 100


def test_prunes_many_idle_columns(random):
    x = random.normal(size=(150, 60))
    data = {f"x{j}": one for j, one in enumerate(x)} | {"y": x[0] - x[1] + x[2] / 100}
    summary = auto(data).summary
    assert summary.type == "lasso" and {"x0", "x1"} <= {*summary.selection.kept}


@pytest.mark.parametrize("classifies", [False, True])
def test_the_winner_trains_the_same_model_again(random, classifies):
    data = curved(random)
    if classifies:
        data["y"] = data["y"] + random.normal(0, 0.5, ROWS) > 1
    settings = {"threshold": {"beta": 2}} if classifies else {}
    table = table_of(data)
    model = stored.load(stored.dump(fit(table, "auto", seed=7, **settings)))
    again = fit(table, **as_request(model.summary.request))
    assert again.predictor.model_dump_json() == model.predictor.model_dump_json()
    assert again.summary.leaderboard is None


def test_the_same_rows_in_any_order_and_chunks_give_the_same_search(random):
    data, order = curved(random), random.permutation(ROWS)
    first = auto(data)
    second = auto(table_of({name: cells[order] for name, cells in data.items()}, chunk_rows=90))
    assert as_request(second.summary.request) == up_to_rounding(as_request(first.summary.request))
    assert outputs(second, records(data)) == pytest.approx(outputs(first, records(data)))


def test_noise_is_not_flattered():
    scores = []
    for seed in range(3):
        x = np.random.default_rng(seed).lognormal(size=(13, 80))
        data = {f"x{j}": one for j, one in enumerate(x[1:])} | {"y": np.log(x[0])}
        scores.append(assess(fit(data, "auto")).validation.r2)
    assert np.mean(scores) < 0


def test_no_validation_model_searches_among_its_held_out_rows(random, monkeypatch):
    searched = []

    def spy(sample, share, runner):
        searched.append(sample.chosen)
        return search.search(sample, share, runner)

    monkeypatch.setattr(training, "search", spy)
    fit(curved(random), "auto", validation={"folds": 4})
    served, *validation_models = searched
    assert served.all() and (np.sum(validation_models, axis=0) == 3).all()


def test_the_callers_settings_stand(random):
    data = curved(random) | {
        "leak": random.normal(size=ROWS),
        "w": random.integers(1, 4, ROWS),
        "year": random.integers(2000, 2010, ROWS),
    }
    data["y"] += data["year"] % 2
    asked = {"exclude": ["leak"], "weights": "w", "seed": 3}
    asked |= {"validation": {"folds": 2, "time": "year"}}
    model = auto(data, columns={"x": {"degree": 1}}, **asked)
    for entry in model.summary.leaderboard:
        assert as_request(entry.request).items() >= asked.items()
        assert as_request(entry.request)["columns"]["x"] == {"degree": 1}


@pytest.mark.parametrize(
    ("name", "values", "settings", "task"),
    [
        ("y", [0, 1], {}, "classification"),
        ("y", [0, 1], {"task": "regression"}, "regression"),
        ("y", ["a", "b", "c"], {}, "classification"),
        ("y", [3, 4, 5], {}, "regression"),
        ("class", [3, 4, 5], {}, "classification"),
        ("y", [3, 4, 5], {"task": "classification"}, "classification"),
        ("y", [3, 4, 5], {"class_weight": "balanced"}, "classification"),
    ],
)
def test_task(name, values, settings, task):
    data = {"x": np.arange(30) % 6 + 0.5, name: np.resize(values, 30)}
    assert auto(data, target=name, **settings).summary.task == task


def test_regression_takes_no_settings_for_classes():
    with pytest.raises(ValueError, match="'positive'"):
        auto({"x": [1, 2, 4], "y": [0, 1, 1]}, task="regression", positive=1)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"x": [1.5], "y": [7]}, [7]),
        ({"x": [1, 2, 4], "y": [3, 5, 9]}, [3, 5, 9]),
        ({"y": [1, 2, 6]}, [3, 3, 3]),
        ({"x": np.arange(25) / 2, "y": [4] * 25}, [4] * 25),
        ({"x": [None] * 24 + [1], "y": [2, 4] * 12 + [3]}, [3] * 25),
        ({"x": [1, 3], "y": ["a", "b"]}, np.full((2, 2), 0.5)),
    ],
)
def test_tiny_tables(data, expected):
    predicted = outputs(fit(data, "auto"), records(data))
    assert predicted == pytest.approx(np.array(expected), abs=0.15)


def test_a_search_stops_when_its_work_is_spent(random, monkeypatch):
    monkeypatch.setattr(search, "_WORK", 1)
    monkeypatch.setattr(search, "_WORK_WITHOUT_PENALTY", 0)
    summary = auto(curved(random)).summary
    assert len(summary.leaderboard) <= 4 and "interactions" not in as_request(summary.request)


def test_naive_bayes_is_tried_even_when_logistic_uses_up_the_work(random, monkeypatch):
    monkeypatch.setattr(search, "_WORK", 1)
    x = random.normal(size=ROWS)
    wide = random.random(ROWS) < 0.5
    assert auto({"x": np.where(wide, 5 * x, x), "y": wide}).summary.type == "naive_bayes"


def test_progress_only_rises(random):
    heard = []
    fit(curved(random), "auto", runner=Runner(lambda *step: heard.append(step)))
    stages, fractions = zip(*heard, strict=True)
    assert {"searching", "validating"} <= {*stages}
    assert (np.diff(fractions) > -1e-12).all()
