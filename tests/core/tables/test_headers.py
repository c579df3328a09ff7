"""Tables with no header, and with one of several rows."""

import pandas as pd
import pytest

MESSAGES = "ham\tSee you at six\nspam\tWin a prize now\n" + "ham\tOk\nham\tOn my way\nham\tWhy\n"


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2.5,3\n4.5,0.5,7\n2,8.5,1",
        "1,2,3\n4,5,6\n7,8,9",
        "0,1\n1,0\n0,1\n1,1\n0,0",
        "1.5\n2.5\n4",
        "1.5,2.5,3",
        "Ann,two,1\n" * 120 + "Bob,three,0",
        "Ann,1985,NA\nBob,1990,3\nCy,1972,4",
        "2024-03-04;1,5\n2024-03-05;2,25",
        "5.1,3.5,rare\n" + "4.9,3,common\n" * 12,
        MESSAGES,
        "5.5,5.6,\n4.9,5.1,\n" + "5.3,5.4,5.2\n5.7,5.2,5.8\n" * 3,
    ],
    ids=range(11),
)
def test_a_first_row_that_is_plainly_data_is_data(read, text):
    table = read(text)
    assert table.rows == read(text, header_row=0).rows
    assert (table.info.rows, table.info.read_as.header_row) == (len(text.splitlines()), 0)
    assert "`header_row` to 1" in table.warnings["no_header"]


def test_a_title_may_stand_over_a_table_with_no_header(read):
    assert read("Readings\n\n1.5,2\n3,4.5\n5,1\n").values("column_1") == [1.5, 3, 5]


def test_a_public_file_with_no_header_needs_no_override(read, shared_data):
    assert read(shared_data / "SMSSpamCollection").info.rows == 5574


@pytest.mark.parametrize(
    ("text", "in_doubt"),
    [
        ("town,2023,2024\nLeeds,1500,2100\nYork,7,9\nHull,3,1", False),
        ("2022,2023,2024\n1.5,2,3\n4,5,6", False),
        ("0,1,2\n0,2,1\n1,1,2\n2,0,0", False),
        (",0,1,2\n0,0.5,0.1,0.7\n1,0.2,0.3,0.9", False),
        ("name,town\nAnn,Leeds\nBob,York", False),
        ("tea,jam\ntea,\ntea,jam\n,jam\ntea,\ntea,", True),
        ("town,1/22/20,1/23/20\nLeeds,1,2\nYork,3,4", True),
        ("dose,10,20,30\nAnn,12,25,31\nBob,9,8,44", True),
        ("400,410,425\n0.1,0.2,0.3\n0.3,0.2,0.5", True),
        ("sample,1.5,4\nS1,0.3,2\nS2,2.5,6", True),
        ("kind,3,7\n" + "oak,1,9\nash,4,2\n" * 6, True),
        ("shop,36,38,41\nLeeds,12,40,33\nYork,45,22,19", True),
        (",1,2\nx,10,20\ny,14,3", True),
        ("land,2022,2023\nChad,1950,2010\nPeru,2001,1999", False),
    ],
    ids=range(14),
)
def test_a_header_that_resembles_data_is_still_the_header(read, text, in_doubt):
    table = read(text)
    assert list(table.types)[1:] == text.split("\n")[0].split(",")[1:]
    assert ("header_looks_like_data" in table.warnings) == in_doubt


BODY = "Leeds,1,10,2,20\nYork,3,30,4,40\n"
JOINED = ["town", "2023 units", "2023 takings", "2024 units", "2024 takings"]


@pytest.mark.parametrize(
    "top",
    [
        "town,2023,,2024,\n,units,takings,units,takings\n",
        ",2023,,2024,\ntown,units,takings,units,takings\n",
        "town,2023,,2024\n,units,takings,units,takings\n",
        "town,2023,2023,2024,2024\ntown,units,takings,units,takings\n",
        "Sales,,,,\ntown,2023,,2024,\n,units,takings,units,takings\n",
        ",2023,2023,2024,2024\n,units,takings,units,takings\ntown,,,,\n",
    ],
    ids=range(6),
)
def test_a_header_of_two_rows_is_joined(read, top):
    table = read(top + BODY + top.removeprefix("Sales,,,,\n") + BODY)
    assert list(table.types) == JOINED
    assert table.values("2024 units") == [2, 4, 2, 4]
    assert "joined_header" in table.warnings


def test_tiers_may_be_three_or_end_in_years(read):
    top = "town,plan,,,,real,,,\n,2023,,2024,,2023,,2024,\n,a,b,a,b,a,b,a,b\n"
    table = read(top + "Leeds,1,2,3,4,5,6,7,9\nYork,8,7,6,5,4,3,2,0\n")
    assert (table.values("plan 2024 b"), table.values("real 2023 a")) == ([4, 5], [5, 4])
    assert read("town,units,,takings,\n,2023,2024,2023,2024\n" + BODY).values("takings 2023") == [
        2,
        4,
    ]
    columns = pd.MultiIndex.from_product([["min", "max"], ["a", "b"]])
    frame = pd.DataFrame([[1, 2, 3, 4], [8, 7, 6, 5]], ["x", "y"], columns)
    assert read(frame.to_csv()).values("max b") == [4, 5]


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Sales,,,,\n,a,b,c,d\n", ["column_1", "a", "b", "c", "d"]),
        ("Source,Our shop,,,\ntown,a,b,c,c\n", ["town", "a", "b", "c", "c_2"]),
        ("town,a,b,c,d\n,kg,m,kg,m\n", ["town", "a", "b", "c", "d"]),
        ("town,a,b,c,\n,5,6,7,8\n", ["town", "a", "b", "c", "column_5"]),
    ],
)
def test_titles_units_and_data_are_no_tier(read, top, names):
    assert list(read(top + BODY).types) == names


def test_tiers_may_stand_over_units_or_words(read):
    top = "town,2023,,2024,\n,units,takings,units,takings\n"
    assert read(f"{top},n,GBP,n,GBP\n{BODY}").rows == read(top + BODY).rows
    table = read("name,home,,work,\n,town,street,town,street\nAnn,Leeds,High St,York,Low St\n")
    assert table.values("work town") == ["York"]


def test_a_named_header_row_stands_alone(read):
    table = read("town,2023,,2024,\n,units,takings,units,takings\n" + BODY, header_row=2)
    assert list(table.types) == ["column_1", "units", "takings", "units_2", "takings_2"]
