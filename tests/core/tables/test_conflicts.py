import pytest

from core.errors import InputError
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
        (["48:45", "1:01:30"], ["48:45", "59:59"], "text"),
        (["25/03/38", "30/11/52"], ["25/03/40", "30/11/41"], "text"),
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
