import random
from datetime import datetime, timedelta

import pytest

from core.errors import InputError
from core.tables.values import value_reader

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


def test_gap_words_are_words_among_words(read):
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


def test_a_stray_word_is_a_named_gap(read_column):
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


def test_the_callers_gap_words_cover_their_other_spellings(read):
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
