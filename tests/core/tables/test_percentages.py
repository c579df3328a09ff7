import pytest
import xlsxwriter


@pytest.mark.parametrize(("top", "left"), [(0, 0), (2, 27)])
@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (9, ["7%", "1.234%", "150%"]),
        ("0.0%;[Red]-0.0%", ["7%", "1.234%", "150%"]),
        ('0.00"%"', ["0.07%", "0.01234%", "1.5%"]),
    ],
)
def test_a_sheet_and_its_csv_agree(read, read_column, tmp_path, top, left, code, shown):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Cover")
        sheet, style = book.add_worksheet("R&D"), book.add_format({"num_format": code})
        sheet.write_column(top, left, ["plain", 0.5, 1, 2, 3])
        sheet.write_column(top, left + 1, ["x", 0.07, 0.01234, 1.5, None], style)
    table = read(tmp_path / "book.xlsx")
    assert table.values("x") == [*read_column(shown).values("x"), None]
    assert table.values("plain") == [0.5, 1, 2, 3]
