import random
import subprocess
import sys
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

from core.errors import InputError
from core.tables.columns import Column
from core.tables.values import (
    leading_quantity,
    level_key,
    list_items,
    read_series,
    retyped,
    to_json,
    value_reader,
)


def column(kind, **rules):
    return Column(name="x", type=kind, **rules)


NUMBER, DMY = column("number"), column("date", date_order="dmy")
COMMA = column("number", decimal=",")


@pytest.mark.parametrize(
    ("rules", "raw", "expected"),
    [
        (NUMBER, " 12 ", 12),
        (NUMBER, "0.42E-01", 0.042),
        (NUMBER, "-$1,234.50", -1234.5),
        (NUMBER, "(1,200)", -1200),
        (NUMBER, "12,34,567", 1234567),
        (NUMBER, "1'000.5", 1000.5),
        (NUMBER, "−3", -3),
        (NUMBER, "3-", -3),
        (NUMBER, "１２", 12),
        (NUMBER, "12.5 %", 12.5),
        (NUMBER, "N/A", None),
        (COMMA, "1.234", 1234),
        (COMMA, "1\u202f234,5 €", 1234.5),
        (COMMA, "2.5", 2.5),
        (COMMA, 1.234, 1.234),
        (column("number", decimal=",", gap_words=("-200",)), "-200,0", None),
        (column("number", unit="kg"), "12 kg", 12),
        (column("boolean"), "TRUE", True),
        (column("category"), 20.0, "20"),
        (column("category"), 10**20 + 1, "100000000000000000001"),
        (column("category"), " NA ", "NA"),
        (column("list"), ["a", 2], '["a", "2"]'),
        (DMY, "04/03/2024", datetime(2024, 3, 4)),
        (DMY, "2024-03-04", datetime(2024, 3, 4)),
        (DMY, "Mon, March 4th, 2024 1:05 PM", datetime(2024, 3, 4, 13, 5)),
        (DMY, "04-Mar-99", datetime(1999, 3, 4)),
        (DMY, "2024-03-04T00:30:00+05:30", datetime(2024, 3, 3, 19)),
        (column("time"), "12:05 am", time(0, 5)),
        (column("time"), "18.00.00", time(18)),
        (column("duration"), "2h 50m", timedelta(minutes=170)),
        (column("duration"), "1 day, 2:00:30", timedelta(hours=26, seconds=30)),
    ],
)
def test_a_value_is_read(rules, raw, expected):
    assert value_reader(rules)(raw) == expected


@pytest.mark.parametrize(
    ("rules", "raw"),
    [
        *((NUMBER, raw) for raw in (True, "abc", "12 kg", "1e999", "inf", "1,2,3", "1_0", {}, [1])),
        *((NUMBER, raw) for raw in (float("nan"), float("inf"), 10**400)),
        (column("boolean"), 1),
        (column("category"), {"a": 1}),
        (column("category"), ["a"]),
        (DMY, "03/25/2024"),
        (DMY, "2023-02-29"),
        (column("date"), "04/03/2024"),
        (column("time"), "25:00"),
        (column("duration"), 90),
    ],
)
def test_a_value_of_another_type_is_refused(rules, raw):
    with pytest.raises(ValueError, match=r"is not|finite|day first"):
        value_reader(rules)(raw)


RULES = [
    *(column(kind) for kind in ("number", "boolean", "category", "list", "time", "duration")),
    COMMA,
    DMY,
    column("date", numeric_dates=True),
    column("date", date_order="ymd"),
    column("number", magnitudes=True),
    column("number", gap_words=("1", "x")),
    column("category", gap_words=("1", "x")),
    *(retyped(NUMBER, kind, [2], None) for kind in ("category", "boolean", "date")),
    retyped(column("category"), "number", None, None),
]
PIECES = [
    *"0129.,-+:/eE$€%()'hmsKTZPx \xa0\0²٣[]\"",
    *["", "12", "00", "123", "2024", "99999999999", "Mar", "pm", "inf", "NA", "true", "1,234"],
    *["2024-03-04", "2024-02-30T10:00:00", "9999-12-31 23:59:59", "13:15", "1.234", " 9:05"],
    *["4/3/2024", "25.03.2024", "03-25-2024 23:59", "2024-03-04T01:02:03", "+05:30", ":60"],
]


def one_by_one(rules, cells):
    read = value_reader(rules)
    for raw in cells:
        try:
            yield read(raw), False
        except ValueError:
            yield None, True


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
def test_any_cell_gives_a_value_or_a_clean_error_and_alike_in_a_series(rules):
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(1, 5))) for _ in range(6000)]
    native = [[1, 2, 45355], [1.5, float("inf"), -0.0], [True], [date(2024, 3, 4)], [["a"], []]]
    for cells in (texts, *native, [time(1)], [timedelta(1)], [{"a": 1}], []):
        cells = [*cells, None] * (1 if cells is texts else 200)
        typed, unreadable = read_series(rules, pl.Series("^a.*$", cells))
        assert list(zip(typed, unreadable, strict=True)) == list(one_by_one(rules, cells))
    if not rules.stored_as and rules.type != "list":
        values = [value for value, _ in one_by_one(rules, texts)]
        assert [value_reader(rules)(to_json(value)) for value in values] == values


def test_any_text_has_a_quantity_or_none_and_a_list_of_items():
    rng = random.Random(1)
    for _ in range(10_000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 6)))
        assert abs(leading_quantity(text) or 0) < float("inf")
        assert all(item == item.strip() != "" for item in list_items(text, ","))


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "2 stops": 2,
        "non-stop": 0,
        "55+": 55,
        "0-17": 8.5,
        "$10-20k": 15_000,
        "01:30 22 Mar": 1.5,
        "No info": None,
        "P003": None,
    }.items(),
)
def test_leading_quantity(text, expected):
    assert leading_quantity(text) == expected


def test_lists_and_levels():
    for text in ("a, b,", '["a", "b"]', "['a', 'b']"):
        assert list_items(text, ",") == ["a", "b"]
    assert level_key(" ZU\u0308RICH\xa0Ost") == level_key("zürich ost")


def test_a_number_read_as_a_category_has_one_level_for_all_its_spellings():
    rules = retyped(NUMBER, "category", [999], None)
    assert {value_reader(rules)(raw) for raw in (1000, 1000.0, "1,000", "1000.0")} == {"1000"}
    assert read_series(rules, pl.Series([1000.0, 999.0]))[0].to_list() == ["1000", None]


@pytest.mark.parametrize(
    ("rules", "as_type", "order"),
    [(DMY, "number", None), (DMY, None, "mdy"), (NUMBER, None, "dmy")],
)
def test_a_senseless_override_is_refused(rules, as_type, order):
    with pytest.raises(InputError, match="'x'"):
        retyped(rules, as_type, None, order)


def test_serving_does_not_load_arrow():
    code = "import sys, core.tables.values; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
