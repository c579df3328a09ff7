"""What the command line says and writes, run in this process."""

import io

import polars as pl
import pytest
from click.testing import CliRunner

from app.predictions.bulk import spreadsheet
from lineal.cli import main, model_views, table_views


@pytest.fixture
def run(server):
    def run(*arguments, charset="utf-8"):
        arguments = [*map(str, arguments), "--url", server.url]
        return CliRunner(charset).invoke(main, arguments, catch_exceptions=False).output

    return run


def test_advice_names_commands_and_flags(run, prices, tmp_path):
    name, file = prices.name, tmp_path / "days.csv"
    file.write_text("day,y\n04/03/2024,1\n05/06/2024,2\n")
    assert "'lineal datasets' lists" in run("datasets", "ds_0")
    assert "'lineal jobs' lists" in run("jobs", "job_0")
    assert "'lineal models' lists" in run("delete", "absent", "--yes")
    assert f"'lineal models {name}' lists" in run("promote", name, 99)
    assert f"'lineal delete {name}'" in run("delete", f"{name}@live", "--yes")
    assert f"'lineal monitor {name} --start COLUMN'" in run("monitor", name)
    assert "Set `--read date_order` to" in run("upload", file)
    other = ("--read", "date_order=dmy", "--target", "y", "--type", "linear", "--promote")
    assert "add --force" in run("train", file, "--name", name, *other)


def test_odd_text_ends_in_no_traceback(run, prices, capsys):
    assert "UTF-8" in run("export", prices.name, "--keep", "\udcff")
    assert "\\u6f22" in run("query", "SELECT '漢' AS a", "--format", "table", charset="latin-1")
    model_views.predictions(io.BytesIO(b"note,value,warnings\n" + b"x" * 131_073 + b",1,\n"), 1, 1)
    assert capsys.readouterr().out.count("x") == 131_073


def test_a_query_and_the_service_disarm_the_same_cells(capsysbinary):
    """The client stands alone, so it has a copy of the rule."""
    risky = ["=1", "+a", "-1+1", "@a", " =1", "\t1a", "＝1", "＋a", "－a", "＠a", "\xa0=1", "-2e"]
    plain = ["-5", "+1.5e3", "-$12", "-1%", "-", "a=1"]
    expected = [f"'{cell}" for cell in risky] + plain
    items = [{"a": cell} for cell in risky + plain]
    table_views.result_csv({"columns": [{"name": "a"}], "items": items})
    assert capsysbinary.readouterr().out.decode().split("\n")[1:-1] == expected
    assert spreadsheet.cells(pl.Series(risky + plain)).to_list() == expected
