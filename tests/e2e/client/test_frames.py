"""What goes in as a frame or as records is what the service gets, and what comes back."""

import warnings
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal, assert_index_equal
from polars.testing import assert_frame_equal as assert_polars_equal
from pytest import approx

import lineal
from lineal import predictions

pytestmark = pytest.mark.filterwarnings("ignore::lineal.LinealWarning")

NEW = {"size": [1.0, 2.0, 3.0], "side": ["north", "south", "north"]}
EIGHT, PLUS_TWO = datetime(2024, 7, 1, 8), timezone(timedelta(hours=2))
ID = "12345678-1234-5678-1234-567812345678"

# A column's two values and its pandas dtype, and what the service must hold. A third is missing.
COLUMNS = {
    "float": ([1.234, -2.5], "float64", [1.234, -2.5]),
    "half": ([np.float32(0.5), np.float32(2)], "Float32", [0.5, 2]),
    "whole": ([np.int8(1), np.int8(-2)], "Int8", [1, -2]),
    "flag": ([np.True_, np.False_], "boolean", [True, False]),
    "code": (["007", 'Ünï, "x"\ny'], "str", ["007", 'Ünï, "x"\ny']),
    "level": (["1.10", "1.1"], "category", ["1.10", "1.1"]),
    "money": ([Decimal("1.25"), Decimal("3.00")], object, [1.25, 3]),
    "day": ([date(2024, 3, 4)] * 2, object, [datetime(2024, 3, 4)] * 2),
    "moment": ([EIGHT] * 2, "datetime64[ns]", [EIGHT] * 2),
    "utc": ([EIGHT.replace(tzinfo=UTC)] * 2, "datetime64[us, UTC]", [EIGHT] * 2),
    "clock": ([time(13, 15), time(1, 2, 3)], object, [time(13, 15), time(1, 2, 3)]),
    "span": (
        [timedelta(hours=26, seconds=0.5), timedelta(minutes=-90)],
        "timedelta64[ns]",
        [timedelta(hours=26, seconds=0.5), timedelta(minutes=-90)],
    ),
    "uuid": ([UUID(ID)] * 2, object, [ID] * 2),
}


@pytest.fixture
def as_a_file(monkeypatch):
    """Calls a function with even the smallest table taking the way of large ones."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(predictions, "_FEW_ROWS", 0)
            return function(*arguments, **options)

    return call


def odd_pandas():
    return pd.DataFrame(
        {
            name: pd.Series([*cells, None], dtype=dtype)
            for name, (cells, dtype, _) in COLUMNS.items()
        }
    )


def odd_polars():
    columns = {name: [*cells, None] for name, (cells, *_) in COLUMNS.items()}
    columns |= {"float": [1.234, -2.5, np.nan], "flag": [True, False, None]}
    return pl.DataFrame(columns).cast({"level": pl.Categorical})


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (odd_pandas, {}),
        (odd_polars, {}),
        (lambda: odd_pandas().astype(object), {"text": ["level"]}),
        (lambda: odd_pandas().to_dict("records"), {"text": ["level"]}),
    ],
)
def test_every_kind_of_value_arrives(client, make, options):
    rows = client.upload(make(), **options).read(to="records")
    assert {name: [row[name] for row in rows] for name in rows[0]} == {
        name: [*stored, None] for name, (*_, stored) in COLUMNS.items()
    }


def test_arrow_backed_columns_lists_and_intervals_arrive(client):
    frame = odd_pandas()[["float", "whole", "flag", "code", "moment", "span"]]
    frame = frame.convert_dtypes(dtype_backend="pyarrow")
    frame["band"] = pd.cut([1, 9, np.nan], [0, 5, 10])
    frame["tags"] = [["a", "b"], np.array(["b"]), None]
    frame["long"] = [2**70, 1, None]
    frame["extra"] = [{"a": 1}, {}, None]
    with pytest.warns(lineal.LinealWarning, match="'extra' .* left out"):
        dataset = client.upload(frame)
    back = dataset.read(to="polars")
    for name in frame.columns[:6]:
        assert back[name].to_list() == [*COLUMNS[name][2], None]
    assert back["band"].to_list() == ["(0, 5]", "(5, 10]", None]
    assert back["long"][0] == str(2**70)
    assert dataset.info["columns"][7]["type"] == "list"


def test_the_hour_is_that_of_the_clock_in_any_zone(client, name, as_a_file):
    moments = pd.date_range("2024-03-20", periods=24 * 20, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"at": moments, "y": np.where(moments.hour == 8, 100.0, 10.0)})
    model = client.train(name, frame, target="y", type="linear")
    berlin = frame[frame["at"].dt.hour.isin([8, 9])].tail(2)
    for rows in (berlin, berlin.assign(at=berlin["at"].dt.tz_convert(PLUS_TWO))):
        assert [*model.predict(rows)["value"]] == approx([100, 10])
        assert [*as_a_file(model.predict, rows)["value"]] == approx([100, 10])
    assert [*as_a_file(model.predict, pl.from_pandas(berlin))["value"]] == approx([100, 10])


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["b", "a", "b"], name="key"),
        pd.Index([9, 8, 7], name="size"),
        pd.MultiIndex.from_tuples([(1, "a"), (1, "a"), (0, "b")], names=["n", None]),
        pd.date_range("2024-01-01", periods=3, tz="Asia/Tokyo"),
    ],
)
def test_the_index_is_kept(prices, as_a_file, index):
    frame = pd.DataFrame(NEW, index=index).astype({"side": "category"})
    answer = prices.predict(frame, keep=["side"])
    assert_index_equal(answer.index, index, exact=True)
    assert [*answer["value"]] == approx([12, 19, 16])
    assert_frame_equal(answer[["side"]], frame[["side"]])
    assert_frame_equal(as_a_file(prices.predict, frame, keep=["side"]), answer)
    assert_frame_equal(prices.predict(frame[:0], keep=["side"]), answer[:0])


def test_each_kind_of_table_gets_its_own_back(client, prices, tmp_path):
    frame, path = pl.DataFrame(NEW), tmp_path / "new.csv"
    frame.write_csv(path)
    expected = pl.DataFrame(
        {"value": [12.0, 19, 16], "warnings": pl.Series([None] * 3, dtype=pl.String)}
    )
    for rows in (frame, frame.lazy(), client.upload(frame)):
        assert_polars_equal(prices.predict(rows), expected)
    assert_polars_equal(prices.predict(frame.clear()), expected.clear())
    assert_polars_equal(prices.predict(path, to="polars"), expected)
    for rows in (iter(frame.to_dicts()), str(path)):
        assert prices.predict(rows) == [{"value": approx(value)} for value in (12, 19, 16)]
    assert prices.predict([]) == []
    stored = client.upload(pd.DataFrame(NEW, index=[*"xyz"]))
    assert prices.predict(stored)["value"].to_dict() == approx({"x": 12, "y": 19, "z": 16})


def test_a_long_frame_goes_in_batches_and_keeps_its_order(prices):
    size = np.arange(600_000) % 59
    frame = pd.DataFrame({"size": size, "side": np.where(size % 7, "north", "south")})
    expected = 10 + 2 * size + 5 * (size % 7 == 0)
    np.testing.assert_allclose(prices.predict(frame[::-1])["value"], expected[::-1])


def test_few_rows_and_many_get_the_same_answer_and_warnings(prices, as_a_file):
    frame = pd.DataFrame(
        {"size": [1, np.nan, pd.NA, 9e9], "side": ["north", "west", None, "south"]}
    )

    def told(rows):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            answer = prices.predict(rows, explain=True, interval=0.9)
        assert {each.filename for each in caught} == {__file__}
        return answer, {(w.message.code, w.message.column, str(w.message)) for w in caught}

    (few, said), (many, said_of_many) = told(frame), as_a_file(told, frame)
    assert_frame_equal(few, many)
    assert said == said_of_many and len(said) == 4
    assert few["warnings"].isna().tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("labels", "dtype", "wanted"),
    [
        ([False, True], bool, "bool"),
        ([3, 1, 2], "category", "int64"),
        (["007", "08"], "str", "str"),
        (["1", "2"], "str", "str"),
    ],
)
def test_classes_come_back_in_their_own_type(client, name, as_a_file, labels, dtype, wanted):
    y = pd.Series(labels * 20, dtype=dtype)
    frame = pd.DataFrame({0: np.arange(len(y)) % len(labels) + np.linspace(0, 0.1, len(y)), 1: y})
    model = client.train(name, client.upload(frame), target=1, features=[0], type="naive_bayes")
    answer = model.predict(frame, explain=True)
    assert answer["value"].dtype == wanted and answer["value"].tolist() == y.tolist()
    assert_frame_equal(as_a_file(model.predict, frame, explain=True), answer)

    with pytest.warns(lineal.LinealWarning, match="1 of the rows"):
        partly = model.predict(pd.DataFrame({0: [0.0, np.inf]}), errors="rows")
    assert partly["value"].isna().tolist() == partly["error"].notna().tolist() == [False, True]
    assert partly["value"].dtype == {"bool": "boolean", "int64": "Int64"}.get(wanted, wanted)


def test_a_categorical_of_numbers_is_no_quantity(client, name):
    store = pd.Categorical([1, 2, 3] * 10)
    frame = pd.DataFrame({("a", "store"): store, ("b", ""): [5.0, 50, 7] * 10, ("c", ""): store})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = client.train(name, frame, target=("b", ""), exclude=[("c", "")], type="linear")
    assert "unused_setting" not in [each.message.code for each in caught]
    assert [*model.predict(frame[:3])["value"]] == approx([5, 50, 7])


def test_a_dataset_keeps_its_categoricals_of_numbers(client, name):
    frame = pd.DataFrame({" store": pd.Categorical([1, 2, 10] * 10), "y": [5.0, 50, 7] * 10})
    stored = client.upload(frame).id
    sql = "SELECT store AS shop, y, -store AS minus, avg(store) OVER () AS mean FROM t"
    derived = client.derive(sql, {"t": stored})
    assert derived.info["categories"] == ["shop"]
    assert client.query("SELECT max(store) AS m FROM t", {"t": stored}) == [{"m": 10}]
    model = client.train(name, stored, target="y", type="linear")
    assert [*model.predict(frame[:3])["value"]] == approx([5, 50, 7])
    asked = {"type": "linear", "columns": {"store": {"as": "number"}}}
    line = np.polyval(np.polyfit([1, 2, 10], [5, 50, 7], 1), [1, 2, 10])
    model = client.train(name, stored, target="y", **asked)
    assert [*model.predict(frame[:3])["value"]] == approx(line)


def test_more_categoricals_of_numbers_than_an_upload_can_name_are_refused(client):
    frame = pd.DataFrame({f"marker_{n}": pd.Categorical([0, 1, 2]) for n in range(400)})
    with pytest.raises(lineal.LinealError, match="too_many_labels"):
        client.upload(frame)
    assert client.upload(frame, category=[]).info["rows"] == 3


def test_text_of_whole_numbers_is_labels_and_says_so(client):
    at = np.arange(120)
    frame = pd.DataFrame(
        {
            "zip": (10_000 + at % 40).astype(str),
            "price": np.resize(["9.99", "19.99"], 120),
            "amount": (at * 7).astype(str),
            "day": np.resize(["20240304", "20240305"], 120),
            "level": pd.Categorical((at % 3).astype(str)),
            "y": at / 7,
        }
    )

    def labels(rows, **options):
        columns = client.upload(rows, **options).info["columns"]
        return [each["name"] for each in columns if each["type"] == "category"]

    with pytest.warns(lineal.LinealWarning) as caught:
        assert labels(frame) == ["zip", "level"]
    assert [w.message.column for w in caught if w.message.code == "assumed_labels"] == ["zip"]
    assert labels(frame, text="price") == ["price", "level"]
    assert labels(frame.astype(str)) == []


def test_a_training_frame_is_scored_with_its_stray_cells(client, sales, name):
    frame = sales.astype({"size": object})
    frame.loc[3, "size"] = "ann@example.org"
    model = client.train(name, frame, target="price", type="linear")
    assert model.predict(frame)["value"][4] == approx(23)


def test_infinity_is_refused_by_its_row(prices):
    with pytest.raises(lineal.LinealError, match="row 1") as refused:
        prices.predict(pd.DataFrame(NEW | {"size": [1, np.inf, 3]}))
    assert [(each["row"], each["column"]) for each in refused.value.errors] == [(1, "size")]


@pytest.mark.parametrize(
    ("rows", "error", "words"),
    [
        (np.zeros((2, 2)), TypeError, "ndarray is no table"),
        ({"size": 1}, TypeError, "list of dicts"),
        ([[1, 2]], TypeError, "Row 0 is a list"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), lineal.LinealError, "two columns called '1'"),
        (pd.DataFrame(), lineal.LinealError, "no columns"),
        ("absent.csv", FileNotFoundError, "absent.csv"),
    ],
)
def test_what_is_no_table_is_named(client, rows, error, words):
    with pytest.raises(error, match=words):
        client.upload(rows)


def test_a_query_answers_with_the_kind_of_its_tables(client):
    frame = pd.DataFrame({"n": [1, 2], "day": pd.to_datetime(["2024-03-04", None])})
    before = {each.id for each in client.datasets()}
    sql = "SELECT nullif(n, 2) AS n, day, n > 1 AS big, NULL::VARCHAR AS note FROM t ORDER BY t.n"
    expected = frame.assign(
        n=pd.array([1, None], "Int64"), big=[False, True], note=pd.Series([None] * 2, dtype="str")
    )
    assert_frame_equal(client.query(sql, {"t": frame}), expected)
    assert {each.id for each in client.datasets()} == before
    mixed = client.query("SELECT unnest([1, 2.5, NULL]) AS a", to="polars")
    assert mixed["a"].to_list() == [1, 2.5, None]
