import numpy as np
import pytest
from scipy import stats

from core.audit.drift import drift
from core.errors import InputError
from tests.core.audit.tables import clean, table
from tests.core.helpers import NO_VALIDATION, fit, read, rows_of, table_of


def trained(data, **settings):
    return fit(data, "ridge", lambda_=0.01, **NO_VALIDATION, **settings)


def moved(model, data):
    return {column.name: column for column in drift(model, data.frames()).columns}


@pytest.fixture(scope="module")
def model():
    return trained(table(clean(0, 2000)))


def test_the_training_rows_have_not_moved():
    data = table(clean(0, 12_000), chunk_rows=5000)
    assert [column.psi for column in moved(trained(data), data).values()] == [0, 0, 0, 0]


def test_psi_is_over_the_training_deciles(model):
    old, new = clean(0, 2000), clean(1, 1500)
    new["a"] += 0.8
    edges = np.quantile(old["a"], np.arange(1, 10) / 10, method="inverted_cdf")
    counts = np.array([np.bincount(np.searchsorted(edges, rows["a"])) for rows in (old, new)])
    p, q = counts / counts.sum(axis=1, keepdims=True)
    found = moved(model, table(new, chunk_rows=400))
    assert found["a"].psi == pytest.approx(stats.entropy(p, q) + stats.entropy(q, p))
    assert found["a"].p_value == pytest.approx(stats.chi2_contingency(counts).pvalue, rel=1e-6)
    assert [column.verdict for column in found.values()] == ["fail", "pass", "pass", "pass"]


def test_a_few_rows_from_the_same_source_raise_no_alarm(model):
    verdicts = [drift(model, table(clean(seed, 30)).frames()).verdict for seed in range(1, 41)]
    assert verdicts.count("pass") >= 36


def test_new_levels_and_new_missing_values_are_drift(model):
    new = clean(1, 500)
    new["group"][:100], new["b"][:100] = "moon", np.nan
    found = moved(model, table(new))
    assert (found["group"].verdict, found["b"].verdict) == ("fail", "fail")
    assert found["group"].bins[-1].model_dump() == {"label": "(new)", "training": 0, "new": 0.2}
    assert found["b"].bins[-1].model_dump() == {"label": "(missing)", "training": 0, "new": 0.2}


def test_spelling_is_not_drift(model):
    old = clean(0, 2000)
    shouted = {"A": old["a"], "b": old["b"], "c": old["c"], "group": np.char.upper(old["group"])}
    assert {column.psi for column in moved(model, table(shouted)).values()} == {0}


@pytest.mark.parametrize("step", [-1, 1])
def test_a_mostly_constant_number_can_move_either_way(step):
    x = (np.arange(400) % 50 == 0) * 5.0
    model = trained(table({"x": x, "y": x}))
    assert moved(model, table({"x": x + step * (np.arange(400) % 2)}))["x"].verdict == "fail"


def test_many_rare_levels_drift_only_when_they_are_replaced():
    def visits(seed, prefix):
        users = np.random.default_rng(seed).zipf(1.3, 4000).astype(str)
        return table({"user": np.char.add(prefix, users), "y": np.arange(4000)})

    model = trained(visits(0, "u"))
    assert moved(model, visits(1, "u"))["user"].verdict == "pass"
    assert moved(model, visits(1, "v"))["user"].verdict == "fail"


def test_words_drift():
    def notes(seed, words):
        random = np.random.default_rng(seed)
        texts = [" ".join(random.choice(words.split(), 12)) for _ in range(300)]
        return table_of({"note": texts, "y": np.arange(300) % 7})

    english = "the parcel was late and the box came broken again"
    model = trained(notes(0, english), columns={"note": {"as": "text"}})
    assert moved(model, notes(1, english))["note"].verdict == "pass"
    assert moved(model, notes(1, "das paket kam late und the box"))["note"].verdict == "fail"


def test_an_absent_column_is_named(model):
    with pytest.raises(InputError, match="'b'"):
        moved(model, table({"a": [1.0]}))


def test_flights_of_one_season_match_and_a_later_month_does_not(shared_data):
    flights = read(shared_data / "Data_Train.xlsx")
    model = trained(flights, target="Price")
    assert drift(model, read(shared_data / "Test_set.xlsx").frames()).verdict == "pass"
    months = np.concatenate([f["Date_of_Journey"].dt.month().to_numpy() for f in flights.frames()])
    found = moved(model, rows_of(flights, months == 6))["Date_of_Journey"]
    assert found.verdict == "fail" and "2019-03" in found.bins[0].label
