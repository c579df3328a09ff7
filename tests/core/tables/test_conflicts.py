from datetime import datetime, time, timedelta

import pytest

from core.errors import InputError
from core.tables.columns import Column
from core.tables.conflicts import Expected, checked_frames
from core.tables.values import read_series, value_reader

COMMAS = ["1.200,5", "2,5"]
VERSIONS = ["1.10", "1.1", "beta", "alpha"]
ROOMS = ["1", "2", "4+", "4+"]


@pytest.fixture
def as_model_reads(read_column):
    def as_model_reads(trained_on, cells, **options):
        column = read_column(trained_on).column("x")
        [frame] = checked_frames(
            read_column(cells, **options).table, [Expected(column, trained_on)]
        )
        return read_series(column, frame["x"])[0].to_list(), value_reader(column)

    return as_model_reads


@pytest.mark.parametrize(
    ("trained_on", "cells", "remedy"),
    [
        (COMMAS, ["1.200"], "decimal"),
        (COMMAS, ["2.5", "1.200"], "decimal"),
        (["25/03/2024"], ["03/25/2024", "04/03/2024"], "date_order"),
        (["99-03-15"], ["24-03-15"], "date_order"),
        (VERSIONS, ["1.10", "1.1"], "text"),
        (["007", "7"], ["7"], "text"),
        (["1.1", "1.2", "beta", "alpha"], ["1.10", "1.2"], "text"),
        (["1.1", "1.2", "beta", "alpha"], ["1.10", *range(30), "beta"], "text"),
        (["48:45", "1:01:30"], ["48:45", "61:01:30"], "text"),
        (["48:45", "59:59"], ["75:10", "1:15:10"], "text"),
        (["48:45", "59:59"], ["50:00", "50 min", "1:15:10"], "text"),
        (["25/03/38", "30/11/52"], ["25/03/40", "30/11/2041"], "text"),
        (ROOMS, [1, 2, 1, 2, "4+"], "text"),
        (["Gd", "NA", "1"], ["1", "NA"], "text"),
        (["Yes", "No", "Maybe", "NA"], ["Yes", "No", "NA"], "text"),
        (["1.5 kg"], ["1.5 lb"], "unit"),
        (["1.2K", "900"], ["1.5K"], "unit"),
    ],
)
def test_a_dataset_that_was_read_another_way_is_refused(as_model_reads, trained_on, cells, remedy):
    with pytest.raises(InputError, match=f"'x'.*{remedy}"):
        as_model_reads(trained_on, cells)
    if remedy == "text":
        values, read = as_model_reads(trained_on, cells, text=["x"])
        assert values == [read(str(cell)) for cell in cells]


@pytest.mark.parametrize(
    ("trained_on", "cells"),
    [
        (COMMAS, ["1200", "3"]),
        (COMMAS, ["2.5", "NA"]),
        (COMMAS, COMMAS),
        (["Gd", "NA"], ["NA", "NA"]),
        (ROOMS, ["1", "2", ""]),
        (VERSIONS, ["2.5"]),
        (["1.1", "10", "beta", "alpha"], ["1.1", "10", "2.5"]),
        (["48:45", "1:01:30"], ["30:00", "1:20:00"]),
        (["25/03/38", "30/11/52"], ["25/03/60", "30/11/61"]),
        (["48:45", "1:01:30"], ["48:45", "59:59", ""]),
        (["25/03/38", "30/11/52"], ["25/03/40", "30/11/41", ""]),
        (["25/03/2024"], ["2024-03-04"]),
        (["Yes", "No", "NA"], ["Yes", "No", "NA"]),
    ],
)
def test_a_dataset_that_nothing_changed_gives_what_its_file_would(
    as_model_reads, trained_on, cells
):
    values, read = as_model_reads(trained_on, cells)
    assert values == [read(cell) for cell in cells]


def test_a_mark_that_the_caller_gave_is_believed(as_model_reads):
    assert as_model_reads(COMMAS, ["1.200"], decimal=".")[0] == [1.2]


def as_released_model_reads(table, name, type, levels=()):
    """The first release knew no century, language, Unix time or minutes before seconds."""
    column = Column(name=name, type=type)
    [frame] = checked_frames(table.table, [Expected(column, levels)])
    values, unreadable = read_series(column, frame[name])
    assert not unreadable.any()
    return values.to_list()


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sold_on", [45355, 45356.25]),
        ("sold_on", [20240304, 19991231]),
        ("date", [1704067201, -304067200]),
        ("created_at", [1704067200123, 1604067200001]),
        ("created_at", [1704067200123457, 1604067200000001]),
    ],
)
def test_dates_are_numbers_again_for_a_model_that_takes_numbers(read_column, name, cells):
    table = read_column([*cells, ""], name)
    assert table.types[name] == "date"
    assert as_released_model_reads(table, name, "number") == [*cells, None]


@pytest.mark.parametrize(
    ("name", "type", "expected"),
    [
        ("x", "date", {"25/03/38": datetime(2038, 3, 25), "30/11/52": datetime(1952, 11, 30)}),
        ("x", "time", {"3:45": time(3, 45), "12:10": time(12, 10), "1:01:30": time(1, 1, 30)}),
        ("mm:ss", "duration", {"75:30": timedelta(hours=75.5), "-0:30": timedelta(hours=-0.5)}),
        ("x", "duration", {"48:45": timedelta(hours=48.75), "1:01:30": timedelta(seconds=3690)}),
    ],
)
def test_a_released_model_reads_a_new_dataset_as_it_did(read_column, name, type, expected):
    table = read_column([*expected, ""], name)
    assert as_released_model_reads(table, name, type) == [*expected.values(), None]


@pytest.mark.parametrize("cells", [["3 Mai 2024", "4 März 2024"], ["1:05.5", "1:12.0"]])
def test_dates_and_durations_are_levels_again_for_a_model_that_has_them(read_column, cells):
    table = read_column([*cells, ""])
    assert table.types["x"] in ("date", "duration")
    assert as_released_model_reads(table, "x", "category", cells) == [*cells, None]


def test_a_model_that_takes_the_words_of_dates_is_not_given_other_words(read_column):
    with pytest.raises(InputError, match="text"):
        as_released_model_reads(read_column(["lunes, 4 de marzo de 2024"]), "x", "text")


def test_one_full_year_among_many_short_ones_is_not_moved(read_column):
    days = [datetime(1930, 1, 1) + timedelta(days=n) for n in range(12_000)]
    table = read_column([f"{day:%d/%m/%y}" for day in days] + ["25/03/1941"])
    with pytest.raises(InputError, match="text"):
        as_released_model_reads(table, "x", "date")
