import json
import os
import pty
import re
import signal
import socket
import subprocess
from contextlib import suppress

import fastexcel
import polars as pl
import pytest
from click.testing import CliRunner
from pytest import approx

from lineal.cli import main
from tests.e2e.harness import HOUSES, LINEAL, PATIENCE, environment, eventually, ok
from tests.e2e.tables import endless_training


@pytest.fixture
def start(server, tmp_path):
    pl.DataFrame(HOUSES).write_csv(tmp_path / "houses.csv")
    (tmp_path / "new.csv").write_text("id,size\n007,600\n008,\n")

    def start(*arguments, stdout=subprocess.PIPE, **settings):
        return subprocess.Popen(
            [LINEAL, *arguments],
            cwd=tmp_path,
            env=environment({"url": server.url} | settings),
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.fixture
def lineal(start):
    """What a command printed: its output, and its messages."""

    def lineal(*arguments, status=0, **settings):
        process = start(*arguments, **settings)
        output, messages = process.communicate(timeout=PATIENCE)
        assert process.returncode == status and "Traceback" not in messages, messages
        return output, messages

    return lineal


def on_a_terminal(start, *arguments):
    """What a command shows there, but for its own colours."""
    screen, terminal = pty.openpty()
    process = start(*arguments, stdout=terminal)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as file, suppress(OSError):
        while block := file.read(4096):
            shown += block
    messages = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 0, messages
    return re.sub(r"\x1b\[[0-9;]*m", "", shown.decode()) + messages


def test_a_model_is_trained_used_and_replaced(lineal, api, name, tmp_path):
    train = ("train", "houses.csv", "--target", "price", "--name", name)
    output, _ = lineal(*train, "--type", "linear")
    assert f"{name}@1" in output and "is live" in output

    output, messages = lineal("predict", name, "new.csv", "--keep", "id")
    header, first, second = (line.split(",") for line in output.splitlines())
    assert (header, first[0], second[2]) == (
        ["id", "value", "warnings"],
        "007",
        "missing_value: size",
    )
    assert float(first[1]) == approx(105.1747, abs=1e-4)
    assert "Row 1: 'size' is empty" in messages
    lineal("predict", name, "new.csv", "-o", "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["value"][0] == float(first[1])

    model = json.loads(lineal(*train, "--type", "ridge", "--set", "lambda=0.5", "--json")[0])
    assert (model["version"], model["settings"]["lambda"], model["aliases"]) == (2, 0.5, [])
    lineal("promote", name)
    assert json.loads(lineal("predict", name, model["dataset"], "--json")[0])["version"] == 2
    lineal("promote", name, "1")
    assert [v["aliases"] for v in json.loads(lineal("models", name, "--json")[0])] == [["live"], []]


def test_reports_and_exports_are_saved_as_served(lineal, api, name, tmp_path):
    api.train_houses(name)
    lineal("report", name)
    assert (tmp_path / f"{name}.html").read_text().rstrip().endswith("</html>")
    output, _ = lineal("export", name, "--format", "sql", "--dialect", "postgres")
    assert output == api.get(f"/models/{name}/export?format=sql&dialect=postgres").text


def test_a_profile_or_a_refusal_leaves_no_dataset(lineal, api, name, tmp_path):
    (tmp_path / name).write_text("1;2\n3;5\n")
    profile = json.loads(lineal("profile", name, "--read", "header_row=0", "--json")[0])
    assert [column["mean"] for column in profile["columns"]] == [2, 3.5]
    assert "no such column" in lineal("train", name, "--target", "y", status=1)[1]
    assert name not in [dataset["name"] for dataset in ok(api.get("/datasets"))["items"]]


def test_a_failure_is_one_plain_message_and_spares_the_output(lineal, api, name, tmp_path):
    api.train_houses(name)
    (tmp_path / "out.csv").write_text("earlier")
    _, messages = lineal("predict", name, "new.csv", "--strict", "-o", "out.csv", status=1)
    assert messages.startswith("Error: In row 1")
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert "absent.csv" in lineal("predict", name, "absent.csv", status=1)[1]
    assert ".parquet" in lineal("predict", name, "new.csv", "-o", "out.doc", status=2)[1]
    descent = ("--set", "solver=batch", "--set", "learning_rate=1000")
    train = ("train", "houses.csv", "--target", "price", "--name", name, "--type", "linear")
    assert "learning_rate" in lineal(*train, *descent, status=1)[1]


def test_with_no_service_it_says_how_to_start_one(lineal):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"127.0.0.1:{unheard.getsockname()[1]}"
        assert "lineal serve" in lineal("models", "--url", url, status=3)[1]


def test_a_key_is_sent(lineal, deployment):
    url = deployment.serve("--no-worker", api_keys="secret").url
    assert "LINEAL_API_KEY" in lineal("models", url=url, status=4)[1]
    assert json.loads(lineal("models", "--json", url=url, api_key="secret")[0]) == []


def test_ctrl_c_cancels_the_job(start, api, name):
    request = endless_training(api)
    settings = [f"--set={key}={value}" for key, value in request.items() if key != "dataset"]
    process = start("train", request["dataset"], "--target", "y", "--name", name, *settings)
    running = {"model": name, "status": "running"}
    (job,) = eventually(lambda: ok(api.get("/jobs", params=running))["items"])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=PATIENCE)
    assert (process.returncode, api.job(job)["status"]) == (130, "cancelled")


def test_a_tables_text_cannot_drive_the_terminal(start, name, tmp_path):
    levels = ["[red]a[/b]", "\x1b]0;t\x07", "\x9b2J"]
    frame = pl.DataFrame({"[/]\x1b[2J": levels * 3, "y": [1, 5, 9, 2, 6, 8, 1, 4, 9]})
    frame.write_parquet(tmp_path / "odd")
    for command in [
        ("profile", "odd"),
        ("train", "odd", "--target", "y", "--type", "ridge", "--name", name),
        ("predict", name, "odd", "--keep", frame.columns[0]),
        ("export", name, "--format", "sql"),
    ]:
        shown = on_a_terminal(start, *command)
        assert "[/]\\u001b[2J" in shown and "[red]a[/b]" in shown
        assert not set("\x1b\x07\x9b") & set(shown)


def test_a_model_is_watched_judged_retrained_and_deleted(server, api, name, tmp_path, monkeypatch):
    def run(*arguments, status=0):
        """In this process, which saves a start for each."""
        done = CliRunner().invoke(main, [*arguments, "--url", server.url], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output

    monkeypatch.chdir(tmp_path)
    past = pl.DataFrame({"id": range(60)}).with_columns(x="id", odd=pl.col("id") % 2)
    past = past.with_columns(y=2 * pl.col("x") + (pl.col("id") % 3 - 1))
    past.write_csv("past.csv")
    past.with_columns(pl.col("id", "x") + 100, pl.col("y") + 250).write_csv("later.csv")
    dataset = run("upload", "past.csv", "--name", name).split()[0]
    assert re.search(rf"{dataset} +{name} +60 +4", run("datasets"))
    assert re.search(r"odd +number +0", run("datasets", dataset))
    job = api.train(name, dataset=dataset, type="linear", target="y", features=["x"])["id"]
    assert re.search(rf"{job} +{name} +1 +succeeded", run("jobs", "--model", name))
    assert json.loads(run("jobs", job, "--wait", "--json"))["version"] == 1

    run("monitor", name, "--start", "id")
    run("predict", name, "later.csv", "--keep", "id", "-o", "out.xlsx")
    scored = fastexcel.read_excel("out.xlsx").load_sheet(0).to_polars()
    assert scored["value"].to_list() == approx([*range(200, 320, 2)], abs=0.5)
    shown = run("monitor", name, "--outcomes", "later.csv", "-o", "plots.html")
    assert "60 predictions, 60 outcomes" in shown and "Verdict: worse" in shown
    assert "<svg" in (tmp_path / "plots.html").read_text()
    shown = run("evaluate", name, "later.csv", "--by", "odd")
    assert re.search(r"mean_outcome +309\b", shown) and re.search(r"\n1 +30 ", shown)
    assert "Verdict: fail" in run("drift", name, "later.csv")
    assert "is live" in run("retrain", name, "later.csv", "--if-better")
    assert "Verdict: worse" in run("compare", f"{name}@1", name, "later.csv")
    assert "header_row" in run("drift", name, "later.csv", "--read", "rows=1", status=1)

    assert "all its versions" in run("delete", name, status=2)
    run("delete", f"{name}@1", "--yes")
    assert api.versions(name) == [2]
    for what, path in ((job, "jobs"), (dataset, "datasets"), (name, "models")):
        run("delete", what, "--yes")
        assert api.get(f"/{path}/{what}").status_code == 404


def test_counts_with_an_exposure(lineal, name, tmp_path):
    (tmp_path / "visits.csv").write_text("site,days,visits\na,1,3\na,3,9\nb,2,12\nb,3,18\n")
    asked = ("--target", "visits", "--type", "poisson", "--exposure", "days", "--set", "lambda=0")
    output, _ = lineal("train", "visits.csv", "--name", name, *asked)
    assert "deviance" in output and re.search(r"site=b +0\.693\d* +2\b", output), output


def test_an_additive_model_is_shown_by_its_columns(lineal, name):
    output, _ = lineal(
        "train", "houses.csv", "--target", "price", "--name", name, "--type", "additive"
    )
    assert re.search(r"importance\s+─+\s+size\s+1\b", output)


def test_a_query_comes_as_csv_json_or_a_table(lineal, start, api, tmp_path):
    stored = len(ok(api.get("/datasets?limit=1000"))["items"])
    (tmp_path / "odd notes.csv").write_text('size,=note\n450,=1+1\n324,"a\x1b[2Jb, c"\n')
    sql = "SELECT *, [-size] AS l FROM houses LEFT JOIN odd_notes USING (size) ORDER BY price"
    query = ("query", sql, "houses.csv", "odd notes.csv")
    assert lineal(*query)[0].splitlines() == [
        "size,price,'=note,l",
        '324,78,"a\x1b[2Jb, c",[-324]',
        "450,100,'=1+1,[-450]",
        "844,123,,[-844]",
    ]
    shown = on_a_terminal(start, *query, "--limit", "1")
    assert (
        "a\\u001b[2Jb" in shown and "after the first 1 are left out" in shown and "450" not in shown
    )
    assert len(ok(api.get("/datasets?limit=1000"))["items"]) == stored

    saved, _ = lineal("query", "FROM h WHERE price > 90", "h=houses.csv", "--save", "dear")
    output, _ = lineal("query", "SELECT sum(price) AS total FROM t", f"t={saved.strip()}", "--json")
    assert json.loads(output)["items"] == [{"total": 223}]


def test_a_query_loses_no_digit_and_no_row(lineal):
    shown, _ = lineal("query", "SELECT 12345.67 AS a, 9007199254740993 AS b", "--format", "table")
    assert shown.split()[-2:] == ["12345.67", "9007199254740993"]
    assert lineal("query", "SELECT unnest([1, NULL]) AS a")[0] == 'a\n1\n""\n'


def test_a_query_is_not_cut_short_in_silence(lineal):
    output, messages = lineal("query", "FROM range(100001)", status=1)
    assert output == "" and "--save" in messages
