"""What a sheet shows beyond its values, in each format."""

from datetime import date, time, timedelta

import pytest

from core.errors import InputError
from tests.core.tables.writers import WORKBOOKS, Merged, Percent, zip_of


@pytest.fixture(params=WORKBOOKS)
def sheet(request, read):
    def sheet(rows, **hidden):
        table = read(WORKBOOKS[request.param]({"data": rows}, **hidden))
        assert table.info.read_as.format == request.param
        return table

    return sheet


def test_cells_are_read_as_they_are_shown(sheet):
    cells = [date(2024, 3, 4), time(13, 15), timedelta(hours=36), Percent(0.07), 0.07]
    assert sheet([[], [None, *"abcde"], [None, *cells]]).rows == [
        {"a": "2024-03-04", "b": "13:15:00", "c": "PT36H", "d": 7, "e": 0.07}
    ]


def test_a_merged_cell_fills_what_it_covers_and_an_empty_one_stays_empty(sheet):
    table = sheet(
        [
            [Merged("Sales", 1, 3)],
            ["region", "spring", "autumn"],
            [Merged("North", 3), 1, 20],
            [None, Merged(5, 2, 2)],
            [None],
            ["South", 2, 30],
            [None, 3, None],
            [Merged("Source: sales office", 1, 3)],
        ]
    )
    assert [list(row.values()) for row in table.rows] == [
        ["North", 1, 20],
        ["North", 5, 5],
        ["North", 5, 5],
        ["South", 2, 30],
        [None, 3, None],
    ]
    assert "hidden_cells" not in table.warnings


def test_merged_headings_and_totals(sheet):
    table = sheet(
        [
            [Merged("town", 2), Merged(2023, 1, 2), None, Merged(2024, 1, 2)],
            [None, "units", "takings", "units", "takings"],
            ["Leeds", 1, 10, 2, 25],
            ["York", 3, 30, 4, 45],
            ["Total", 4, 40, 6, 70],
        ]
    )
    assert (table.values("town"), table.values("2024 takings")) == (["Leeds", "York"], [25, 45])


def test_hidden_rows_and_columns_are_read_and_named(sheet):
    rows = [["a", "b", "c"], *([n, n, n] for n in range(6))]
    table = sheet(rows, hidden_rows=[2, 3, 4, 6, 50], hidden_columns=[1, 9])
    assert table.values("b") == list(range(6))
    assert "rows 3 to 5, 7; columns B." in table.warnings["hidden_cells"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\xd0\xcf\x11\xe0" + bytes(600), "password"), (zip_of({"xl/workbook.bin": ""}), "xlsb")],
    ids=["locked", "xlsb"],
)
def test_a_workbook_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
