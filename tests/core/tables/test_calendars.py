"""Dates and durations that only their whole column, or its heading, shows how to read."""

from datetime import UTC, date, datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pytest
from babel.dates import format_date

from core.tables.columns import Column
from core.tables.values import read_series, to_json, value_reader

DAYS = [date(2023, 1, 3) + timedelta(days=17 * n) for n in range(44)]


def seconds(table):
    return [length.total_seconds() for length in table.table.read(0)["x"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["48:45", "59:59", "1:01:30"], [2925, 3599, 3690]),
        (["3:45", "12:10", "1:01:30"], [225, 730, 3690]),
        (["75:30", "1:01:30"], [4530, 3690]),
        (["1:05.5", "1:12"], [65.5, 72]),
        (["48:45", "59:59"], [175_500, 215_940]),
        (["48:45", "100:15", "61:01:30"], [175_500, 360_900, 219_690]),
        (["8:30", "26:10:00"], [30_600, 94_200]),
        (["7:45", "8:15:30", "25:10"], [27_900, 29_730, 90_600]),
        (["45:10", "5:30:00"], [2710, 19_800]),
    ],
)
def test_two_fields_are_minutes_and_seconds_where_the_column_shows_it(read_column, cells, expected):
    table = read_column(cells)
    assert seconds(table) == expected
    assert value_reader(table.column("x"))(cells[0]).total_seconds() == expected[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["13:15", "9:30:15", "1:01:30"],
        ["08:30", "14:45", "02:15:30"],
        ["8:30", "14:45", "23:05", "2:15:30"],
    ],
)
def test_times_of_day_with_and_without_seconds_are_still_times(read_column, cells):
    assert read_column(cells).types["x"] == "time"


def test_a_heading_can_say_minutes_and_seconds(read_column):
    assert read_column(["5:30", "6:05"], "Pace (mm:ss)").values("Pace (mm:ss)")[0] == "PT5M30S"


@pytest.mark.parametrize(
    ("name", "cells", "years"),
    [
        ("x", ["25/03/38", "30/11/52", "19/01/67"], [1938, 1952, 1967]),
        ("x", ["25-Mar-38", "30-Nov-60", "19-Jan-82", "19-Jan-04"], [1938, 1960, 1982, 2004]),
        ("x", ["38-03-25", "52-11-30", "67-01-19"], [1938, 1952, 1967]),
        ("x", ["25/03/38", "30/11/1941", "19/01/1935"], [1938, 1941, 1935]),
        ("x", ["25/03/24", "30/11/2023", "19/01/99"], [2024, 2023, 1999]),
        ("maturity", ["25/03/38", "30/11/52", "19/01/61"], [2038, 2052, 2061]),
        ("Date of birth", ["25/03/42", "30/11/45"], [1942, 1945]),
        ("x", ["25/03/98", "30/11/05", "19/01/38"], [1998, 2005, 2038]),
        ("x", ["25/03/55", "30/11/10"], [1955, 2010]),
        ("x", [f"{day}/03/24" for day in range(13, 30)] + ["31/12/50"], [2024] * 17 + [1950]),
        ("x", [f"25/03/{year}" for year in range(20, 51)], [*range(1920, 1951)]),
        ("expected_birth", ["25/03/45", "30/11/46"], [2045, 2046]),
    ],
)
def test_two_digit_years_take_the_century_that_keeps_them_together(read_column, name, cells, years):
    table = read_column(cells, name)
    assert [int(day[:4]) for day in table.values(name)] == years
    assert value_reader(table.column(name))(cells[0]).year == years[0]
    assert ("assumed_century" in table.warnings) == (not 1950 <= min(years) <= max(years) < 2050)


@pytest.mark.parametrize("style", ["medium", "long", "full", "d MMM yyyy"])
@pytest.mark.parametrize(
    "locale",
    ["de", "de_AT", "fr", "es", "pt", "it", "nl", "pl", "hr", "ru", "tr", "el", "hi", "ko"],
)
def test_months_are_read_in_any_language(read_column, locale, style):
    if style in ("medium", "d MMM yyyy") and locale in ("it", "ko"):
        style = "long" if locale == "ko" else "d-MMM-yy"
    cells = [format_date(day, style, locale) for day in DAYS]
    assert read_column(cells).values("x") == [day.isoformat() for day in DAYS], cells


def test_a_language_is_known_from_few_months_and_reads_the_others(read_column):
    table = read_column(["3 Januar 2024", "4 Februar 2024"])
    assert table.values("x") == ["2024-01-03", "2024-02-04"]
    read = value_reader(table.column("x"))
    assert read("1. März 2024 10:30") == read("01-Mrz-24 10:30") == datetime(2024, 3, 1, 10, 30)


def test_a_month_that_languages_disagree_on_is_named(read_column):
    polish = read_column(["3 listopada 2024", "4 grudnia 2024"])
    croatian = read_column(["3 listopada 2024", "4 prosinca 2024"])
    assert (polish.values("x")[0], croatian.values("x")[0]) == ("2024-11-03", "2024-10-03")
    assert not polish.warnings
    assert "'3 listopada 2024'" in read_column(["3 listopada 2024"]).warnings["assumed_language"]


@pytest.mark.parametrize(
    "cells",
    [
        ["12-SET-24", "10-SET-20"],
        ["Pro 2019", "Pro 2021"],
        ["Spring 2024", "Autumn 2024"],
        ["3 Main 2024", "4 Elm 2019"],
    ],
)
def test_words_between_numbers_are_not_always_months(read_column, cells):
    assert read_column(cells).values("x") == cells


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("name", ["date", "sold_on", "birthDate"])
def test_unix_times_under_a_name_for_dates_are_dates(read, name, unit):
    days = ["2024-01-01", "1970-01-02", "1961-05-06T07:08:09"] * 50
    moments = pd.to_datetime(days, format="ISO8601").as_unit(unit)
    counts = moments.asi8.tolist()
    for content in (
        [{name: n} for n in counts],
        f"{name},x\n" + "".join(f"{n},a\n" for n in counts),
    ):
        table = read(content)
        assert table.values(name) == days
        assert [to_json(value_reader(table.column(name))(n)) for n in counts] == days


@pytest.mark.parametrize(
    ("name", "cell", "expected", "is_doubted"),
    [
        ("sold_on", 45355, "2024-03-04", False),
        ("shippedOn", 45355, "2024-03-04", False),
        ("created_at", 1704067200000, "2024-01-01", False),
        ("valued_at", 45355, 45355, True),
        ("timestamp", 1704067200, 1704067200, True),
        ("Sales to date", 45355, 45355, True),
        ("to_date", 45355, "2024-03-04", False),
        ("datetime", 2024030112, 2024030112, False),
        ("salary", 45355, 45355, False),
        ("sold_on", 120, 120, False),
        ("time", 3, 3, False),
    ],
)
def test_numbers_that_could_be_amounts_stay_numbers(read_column, name, cell, expected, is_doubted):
    table = read_column([cell, cell + 1], name)
    assert (table.values(name)[0], "possible_dates" in table.warnings) == (expected, is_doubted)


@pytest.mark.parametrize("rows", [3, 300])
@pytest.mark.parametrize("layout", ["%Y-%m-%dT%H:%M:%S%z", "%d %b %Y %I:%M %p %z", None])
def test_an_offset_is_dropped_or_applied(rows, layout):
    zones = [timezone(timedelta(minutes=minutes)) for minutes in (330, -210, 0)]
    moments = [datetime(2024, 3, 1, tzinfo=zones[n % 3]) + timedelta(hours=n) for n in range(rows)]
    cells = pl.Series([m.strftime(layout) if layout else m.isoformat() for m in moments])
    column = Column(name="x", type="date", local_clock=True)
    assert [*read_series(column, cells)[0]] == [m.replace(tzinfo=None) for m in moments]
    in_utc = [m.astimezone(UTC).replace(tzinfo=None) for m in moments]
    assert [*read_series(column.in_utc, cells)[0]] == in_utc


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-03-04T08:00:00+01:00", True),
        ("4 Mar 2024 8 am -0030", True),
        ("2024-03-04T08:00:00+00:00", False),
        ("2024-03-04T08:00:00Z", False),
        ("Mon 25-03-2012", False),
        ("Mon 25-03-12", False),
    ],
)
def test_a_column_knows_whether_it_has_offsets(read_column, cell, expected):
    assert read_column([cell]).column("x").has_offsets == expected


def test_a_few_long_sentences_that_repeat_are_a_category(read_column):
    sentences = [f"the customer said that the service was {word} on the day" for word in "abc"]
    assert read_column(sentences * 40).types["x"] == "category"
    assert read_column(sentences).types["x"] == "text"
    assert (
        read_column([f"{one} {n}" for one in sentences for n in range(20)] * 3).types["x"] == "text"
    )


def test_numbers_are_dates_only_if_the_last_rows_are_too(read_column):
    assert read_column([45355] * 70_000 + [12], "date").types["date"] == "number"


def test_numbers_that_start_near_zero_are_not_taken_for_unix_times(read_column):
    table = read_column([12, 45_000, 900_000_000], "date_diff")
    assert table.values("date_diff") == [12, 45_000, 900_000_000]
    assert "possible_dates" in table.warnings
