import random
from datetime import datetime, timedelta

import pytest

from core.errors import InputError
from core.tables.values import to_json, value_reader

MANY = 70_000  # More than one part.


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", range(1, 6), "number"),
        ("t", [1_700_000_000_000 + k * 86_400_000 for k in range(60)], "number"),
        ("x", [0, 1, 1], "number"),
        ("paid", [3, 1, 2], "number"),
        ("index", [104, 98, 230], "number"),
        ("index", range(5), "id"),
        ("PassengerId", [7, 3, 9], "id"),
        ("order_id", ["1.0", "2.0", "3.0"], "id"),
        ("user_id", [7, 7, 9, 9], "number"),
        ("x", [f"AB-{n}" for n in range(40)], "id"),
        ("x", "abc", "category"),
        ("x", ["New York", "Los Angeles", "San Diego"], "category"),
        ("x", ["Yes", "No"], "category"),
        ("x", "TFT", "boolean"),
        ("x", ["TRUE", "false", "NA"], "boolean"),
        ("x", "FFF", "category"),
        ("x", ["win money now", "see you soon", "cheap pills"], "text"),
        ("x", ["0", "1", "2"] * 20 + ["3+"] * 2, "category"),
        ("x", ["1 stop", "2 stops", "non-stop"], "category"),
        ("x", ["2D", "3D", "2D"], "category"),
        ("x", ["1.2.10", "1.3.11"], "category"),
        ("x", ["12.5 kg", "3 kg"], "number"),
        ("x", [*range(30), *["absent"] * 10], "number"),
        ("x", ["2h 50m", "19h", "5m"], "duration"),
        ("x", ["1:30:00", "26:10:00"], "duration"),
        ("x", ["13:15", "1:05 pm"], "time"),
        ("x", ["4 Mar 2024", "2024-03-05"], "date"),
        ("x", [45355, 45356], "number"),
        ("Order Date", [45355, 45356], "date"),
        ("x", ["a, b", "b, c", "c", "c, a, b"], "list"),
        ("x", ["Li, Ann", "Li, Bo", "Wu, Ann", "Wu, Bo"] * 3, "category"),
    ],
)
def test_type(read_column, name, cells, expected):
    assert read_column(cells, name).types[name] == expected


def test_words_for_missing_values_are_words_among_words(read):
    table = read("country,cover,n\nNA,None,NA\nDE,Full,2\n,Full,?\nFR,Full,-\nFR,Full,N/A")
    assert [column.missing for column in table.info.columns] == [1, 0, 4]
    assert table.types["n"] == "number"


@pytest.mark.parametrize("codes", [["007", "07", "7"], [str(10**19 + n) for n in range(3)]])
def test_codes_keep_their_digits(read_column, codes):
    assert read_column(codes).values("x") == codes


@pytest.mark.parametrize(("last", "expected"), [("2.5", 2.5), ("2,5", 2.5), ("007", "007")])
def test_the_last_row_counts(read_column, last, expected):
    values = read_column(["1"] * MANY + [last]).values("x")
    assert (values[0], values[-1]) == (type(expected)(1), expected)


def test_a_late_decimal_comma_changes_the_early_rows(read_column):
    assert read_column(["1,250"] * MANY + ["0,5"]).values("x")[0] == 1.25


def test_a_code_that_repeats_far_apart_is_no_id(read_column):
    assert read_column([f"c{n % MANY}" for n in range(2 * MANY)]).types["x"] == "category"


def test_a_stray_word_is_a_named_missing_value(read_column):
    table = read_column([*range(200), "12 kg"])
    assert (table.types["x"], table.column("x").missing) == ("number", 1)
    assert "'12 kg' in row 200" in table.warnings["unreadable_cells"]


def test_a_date_is_read_the_same_alone_as_among_its_neighbours(read_column):
    table = read_column(["04/03/2024"] * MANY + ["25/03/2024"])
    assert table.values("x")[0] == "2024-03-04"
    assert value_reader(table.column("x"))("04/03/2024").month == 3


@pytest.mark.parametrize("cells", [["04/03/2024", "05/03/2024"], ["25/03/2024", "03/25/2024"]])
def test_dates_in_doubt_ask_for_an_order(read_column, cells):
    with pytest.raises(InputError, match=r"'x'.*date_order") as refusal:
        read_column(cells)
    assert refusal.value.column == "x"


def test_an_order_comes_from_the_caller_or_from_another_column(read, read_column):
    assert read_column(["04/03/2024"], date_order="mdy").values("x") == ["2024-04-03"]
    assert read_column(["04/03/2024"], date_orders={"x": "dmy"}).values("x") == ["2024-03-04"]
    assert read("a,b\n04/03/2024,04/25/2024").values("a") == ["2024-04-03"]


def test_a_decimal_mark_comes_from_the_caller_or_from_another_column(read):
    with pytest.raises(InputError, match=r"'a'.*decimal"):
        read("a;b\n1.234;1\n950;2")
    assert read("a;b\n1.234;1\n950;2", decimal=",").values("a") == [1234, 950]
    assert read("a;b\n1.234;1,5\n950;2").values("a") == [1234, 950]
    assert read("a;b\n1.234;1.5\n950;2").values("a") == [1.234, 950]
    assert "assumed_decimal" in read('a,b\n"1,234",1').warnings


def test_the_callers_words_for_missing_values_cover_their_other_spellings(read):
    table = read("a;b\n-200;x\n-200,0;-200\n1,5;y", missing=["-200"])
    assert [column.missing for column in table.info.columns] == [2, 1]


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_correctly_rounded(read_column, mark):
    rng = random.Random(0)
    texts = [
        f"{rng.getrandbits(40)}.{rng.getrandbits(70)}e{rng.randint(-90, 9)}" for _ in range(999)
    ]
    table = read_column([text.replace(".", mark) for text in texts])
    assert table.table.read(0)["x"].to_list() == [float(text) for text in texts]


@pytest.mark.parametrize("layout", ["%d/%m/%Y %H:%M", "%m-%d-%Y %H:%M:%S", "%Y-%m-%dT%H:%M+00:00"])
def test_many_distinct_moments(read_column, layout):
    moments = [datetime(2024, 1, 1, 0, 1) + timedelta(hours=7 * n) for n in range(2000)]
    table = read_column([moment.strftime(layout) for moment in moments])
    assert table.values("x") == [moment.isoformat() for moment in moments]


def test_an_unnamed_measurement_is_no_id(read):
    assert [*read(",a,\n7,1,30\n2,1,60").types.values()] == ["id", "number", "number"]


def test_mixed_currencies_are_named(read_column):
    assert "($, €)" in read_column(["$5", "5 €"]).warnings["mixed_currencies"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.2K", "3K", "900", "15K", "750"], [1200, 3000, 900, 15_000, 750]),
        (["$70k", "$62,000"], [70_000, 62_000]),
        (["1.1M", "8.2K", "2bn"], [1_100_000, 8200, 2_000_000_000]),
        ([*range(30), "1.5k"], [*range(30), 1500]),
        (["273.5 K", "300 K"], [273.5, 300]),
        ([*range(30), "12B"], [*range(30), None]),
        (["4K", "8K", "720"], ["4K", "8K", "720"]),
        (["1E5", "2E3", "12E1"], ["1E5", "2E3", "12E1"]),
        (["1E2", "345"], ["1E2", "345"]),
        (["1E+05", "2e3", "7"], [100_000, 2000, 7]),
        (["1E5", "2.5"], [100_000, 2.5]),
        (["Yes", "NA", "no", "null"], ["Yes", None, "no", None]),
        (["NO", "NA", "NO"], ["NO", "NA", "NO"]),
        (["Y", "N", "P", "NA"], ["Y", "N", "P", "NA"]),
        (["99-03-15", "01-04-02"], ["1999-03-15", "2001-04-02"]),
        (["25/03/24", "04/03/24"], ["2024-03-25", "2024-03-04"]),
    ],
)
def test_values_in_the_file_and_sent_again(read_column, cells, expected):
    table = read_column(cells)
    assert table.values("x") == expected
    again = value_reader(table.column("x"))
    assert to_json(again(str(cells[0]))) == expected[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5%", "0.07", "10%"], ["5%", "0.07", "10%"]),
        (["1.5 kg", "900", "2 kg", "750"], ["1.5 kg", "900", "2 kg", "750"]),
        (["1.5 kg", "3", "2 kg"], [1.5, 3, 2]),
    ],
)
def test_a_unit_on_some_cells_covers_only_numbers_of_their_size(read_column, cells, expected):
    table = read_column(cells)
    assert table.values("x") == expected
    assert "mixed_units" in table.warnings


def test_a_late_missing_value_among_answers_is_recognised(read_column):
    assert read_column(["Yes", "No"] * MANY + ["NA"]).column("x").missing == 1


def test_dates_that_may_start_with_the_year_ask_for_an_order(read_column):
    cells = ["24-03-15", "24-03-16", "24-04-01", "23-12-30"]
    with pytest.raises(InputError, match=r"'x'.*date_order.*ymd"):
        read_column(cells)
    assert read_column(cells, date_order="ymd").values("x") == [f"20{cell}" for cell in cells]
    assert read_column(cells, date_order="dmy").values("x")[0] == "2015-03-24"


def test_only_a_stray_word_that_recurs_is_a_missing_value_in_new_rows(read_column):
    read = value_reader(read_column([*range(100), "Free", "Free", "oops"]).column("x"))
    assert read("free") is None
    with pytest.raises(ValueError, match="not a number"):
        read("oops")
    many = read_column([*range(999), *[f"word {chr(97 + n)}" for n in range(26)] * 2])
    assert len(many.column("x").gap_words) == 10


@pytest.mark.parametrize(
    ("name", "layout"),
    [("x", "+44 20 1234{:04}"), ("x", "DE89 3704 0044 {:04}"), ("phone", "+4420123{:04}")],
)
def test_phone_and_account_numbers_are_ids(read_column, name, layout):
    assert read_column(map(layout.format, range(50)), name).types[name] == "id"


def test_a_column_can_be_kept_as_written(read_column):
    assert read_column(["1.10", "1.1", "NA"], text=["X"]).values("x") == ["1.10", "1.1", "NA"]
    with pytest.raises(InputError, match="no column 'y'"):
        read_column([1], text=["y"])
