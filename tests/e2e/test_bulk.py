import csv
import gzip
import io
import json
import threading
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

from app.web import formats
from tests.core.tables.writers import PACKERS, WORKBOOKS, Merged
from tests.e2e.harness import ok, problem
from tests.e2e.homes import ASKED, FRAME, MODELS, expected, rows_counted, train_homes
from tests.e2e.tables import noisy_line, records
from tests.rounding import up_to_rounding

WRITERS = {
    formats.CSV: "write_csv",
    formats.XLSX: "write_excel",
    formats.PARQUET: "write_parquet",
    formats.ARROW_FILE: "write_ipc",
    formats.ARROW_STREAM: "write_ipc_stream",
    formats.JSON_LINES: "write_ndjson",
}
READERS = {
    formats.CSV: pl.read_csv,
    formats.PARQUET: pl.read_parquet,
    formats.ARROW_FILE: pl.read_ipc,
    formats.ARROW_STREAM: pl.read_ipc_stream,
}
WARNED = [None, None, "missing_value: size; unseen_level: area", "out_of_range: size"]


@pytest.fixture(scope="module")
def homes(api):
    return train_homes(api)


def as_file(frame, kind):
    file = io.BytesIO()
    getattr(frame, WRITERS[kind])(file)
    return file.getvalue()


def score(api, model, table, kind=formats.CSV, accept=formats.JSON, **options):
    content = as_file(table, kind) if isinstance(table, pl.DataFrame) else table
    headers = {"Content-Type": kind, "Accept": accept}
    return api.post(f"/models/{model}/predict", content=content, headers=headers, params=options)


def table(response):
    assert response.status_code == 200, response.text
    return READERS[response.headers["content-type"].partition(";")[0]](response.content)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_scores_as_its_records_do(api, homes, kind):
    answer = ok(score(api, homes["sold"], FRAME, kind))
    assert answer == up_to_rounding(api.predict(homes["sold"], *ASKED))


@pytest.mark.parametrize("target", MODELS)
@pytest.mark.parametrize("options", [{}, {"explain": True}])
def test_a_dataset_scores_as_its_records_do(api, homes, target, options):
    body = {"dataset": api.upload(as_file(FRAME, formats.CSV))["id"]}
    answer = ok(api.post(f"/models/{homes[target]}/predict", json=body, params=options))
    assert answer == up_to_rounding(api.predict(homes[target], *ASKED, **options))


def test_a_file_may_be_gzipped_or_in_a_form(api, homes):
    content = as_file(FRAME, formats.CSV)
    plain = ok(score(api, homes["price"], content))
    assert ok(score(api, homes["price"], gzip.compress(content))) == plain
    assert ok(api.post(f"/models/{homes['price']}/predict", files={"file": content})) == plain


@pytest.mark.parametrize("accept", READERS)
@pytest.mark.parametrize("kind", [formats.PARQUET, formats.JSON])
def test_each_table_type_holds_the_same_columns(api, homes, accept, kind):
    body = FRAME if kind == formats.PARQUET else json.dumps({"rows": ASKED})
    found = table(score(api, homes["grade"], body, kind, accept, keep=["id", "area"]))
    wanted = expected(api, homes["grade"])
    assert found.to_dict(as_series=False) == {
        "id": [7, 8, 9, 10],
        "area": FRAME["area"].to_list(),
        "value": [each["value"] for each in wanted],
        **{f"probability_{k}": approx([p["probabilities"][k] for p in wanted]) for k in "123"},
        "warnings": WARNED,
    }
    assert found.columns[:3] == ["id", "area", "value"]


def test_json_lines_hold_a_prediction_each(api, homes):
    response = score(api, homes["sold"], FRAME, formats.PARQUET, "application/x-ndjson", keep="id")
    wanted = [{"id": 7 + at} | each for at, each in enumerate(expected(api, homes["sold"]))]
    assert [json.loads(line) for line in response.text.splitlines()] == up_to_rounding(wanted)


def test_intervals_and_explanations_become_columns(api, homes):
    options = {"explain": True, "interval": 0.9}
    found = table(score(api, homes["price"], FRAME, accept=formats.CSV, **options))
    wanted = expected(api, homes["price"], **options)
    assert found["interval_high"].to_list() == approx([each["interval"][1] for each in wanted])
    parts = found.select("baseline", "^contribution_.*$")
    assert parts.width == 4
    assert parts.sum_horizontal().to_list() == approx([each["value"] for each in wanted])
    assert found["warnings"].to_list() == WARNED
    assert "interval" in problem(score(api, homes["sold"], FRAME, interval=0.9), 422)["detail"]


def test_no_warning_is_lost(api, homes):
    content = b"size,area,lift\n60,west,true\n60,north,true\n70,east\n"
    before = rows_counted(api, homes["price"])
    response = score(api, homes["price"], content, accept=formats.PARQUET)
    warnings = {each["code"]: each for each in json.loads(response.headers["lineal-warnings"])}
    assert set(warnings) == {"short_rows", "unseen_level", "missing_value"}
    assert warnings["unseen_level"]["message"].startswith("Row 0 and 1 more")
    assert response.headers["lineal-rows"] == "3"
    assert rows_counted(api, homes["price"]) == before + 3
    assert [w["code"] for w in ok(score(api, homes["price"], content))["warnings"]] == [
        "short_rows"
    ]


def test_a_long_table_keeps_its_order_and_a_late_bad_row_refuses_it_all(api, homes):
    rows = 150_000
    long = pl.DataFrame({"size": np.linspace(50, 120, rows)}).with_columns(
        area=pl.lit("north"), lift=True, row=pl.int_range(rows)
    )
    answer = ok(score(api, homes["price"], long, formats.PARQUET, keep="row"))["predictions"]
    assert [each["row"] for each in answer] == list(range(rows))
    ends = [api.value(homes["price"], long.row(at, named=True)) for at in (0, -1)]
    np.testing.assert_allclose([each["value"] for each in answer], np.linspace(*ends, rows))

    content = as_file(long, formats.CSV)
    for last, options in [(b"big,north,true,0", {}), (b"60,west,true,0", {"strict": True})]:
        response = score(api, homes["price"], content + last, accept=formats.CSV, **options)
        assert problem(response, 422, "invalid_rows")["errors"][0]["row"] == rows


def test_warnings_stay_with_their_rows_in_a_long_table(api, homes):
    long = pl.concat([FRAME] * 20_000)
    answer = ok(score(api, homes["grade"], long, formats.PARQUET))["predictions"]
    wanted = [each.get("warnings") for each in expected(api, homes["grade"])]
    assert [each.get("warnings") for each in answer] == wanted * 20_000


def test_no_text_in_a_csv_answer_is_a_formula(api, name):
    labels = ["=1+1", "@SUM(A1)"]
    api.train(name, type="logistic", target="y", rows=records(x=[1, 2, 3, 4], y=sorted(labels * 2)))
    risky = ['=HYPERLINK("a,b")', "+A1", "-2+3", "@x", "\tx", " =1", "-1e3+A1"]
    safe = ["-5", "-1.5e-3", "+7", "-1,5", "a=b", "two\nlines"]
    frame = pl.DataFrame({"=note": risky + safe}).with_columns(x=-1.0)
    response = score(api, name, frame, formats.PARQUET, formats.CSV, keep=["=note", "x"])
    header, *rows = csv.reader(io.StringIO(response.text))
    assert header[:3] == ["'=note", "x", "value"]
    assert [row[0] for row in rows] == [f"'{text}" for text in risky] + safe
    assert {(row[1], row[2]) for row in rows} == {("-1", "'=1+1")}


@pytest.mark.parametrize("accept", [formats.JSON, formats.CSV])
def test_kept_columns_of_any_type_and_name_come_through(api, homes, accept):
    odd = {"value": [1.0], "^a.*$": ["007"], "day": [date(2024, 3, 4)], "at": [time(13, 15)]}
    odd |= {"took": [timedelta(hours=2)], "tags": [["a", "b"]]}
    frame = pl.DataFrame(FRAME.head(1).to_dict() | odd)
    response = score(api, homes["price"], frame, formats.PARQUET, accept, keep=list(odd))
    wanted = {"input_value": 1, "^a.*$": "007", "day": "2024-03-04", "at": "13:15:00"}
    wanted |= {"took": "PT2H", "tags": ["a", "b"]}
    if accept == formats.JSON:
        (found,) = ok(response)["predictions"]
    else:
        (found,) = csv.DictReader(io.StringIO(response.text))
        wanted |= {"input_value": "1", "tags": '["a","b"]', "warnings": ""}
    assert float(found.pop("value")) == approx(api.value(homes["price"], ASKED[0]))
    assert found == wanted


ORDER = UUID("12345678-1234-5678-1234-567812345678")
# Each column as it is sent, and as text gives it back.
TYPED = {
    "id": (pa.array([Decimal(9007199254740993)], pa.decimal128(20, 0)), "9007199254740993"),
    "long": (pa.array([Decimal("9007199254740993.25")]), "9007199254740993.25"),
    "fee": (pa.array([Decimal("12.50")]), 12.5),
    "order": (pa.array([ORDER.bytes], pa.uuid()), str(ORDER)),
    "day": (pa.array([date(2024, 3, 4)]), "2024-03-04"),
    "at": (
        pa.array([datetime(2024, 7, 1, tzinfo=ZoneInfo("Europe/Paris"))]),
        "2024-07-01T00:00:00+02:00",
    ),
    "tick": (pa.array([1], pa.timestamp("ns")), "1970-01-01T00:00:00.000000001"),
    "share": (pa.array([0.1], pa.float32()), 0.1),
    "big": (pa.array([2**64 - 1], pa.uint64()), 2**64 - 1),
    "blob": (pa.array([b"\xff"]), "/w=="),
    "level": (pa.array(["a"]).dictionary_encode(), "a"),
    "place": (pa.array([{"x": 1, "town": "York"}]), {"x": 1, "town": "York"}),
}


def test_kept_columns_come_back_exactly_as_sent(api, homes):
    sent, file = pa.table({name: cells for name, (cells, _) in TYPED.items()}), io.BytesIO()
    inputs = FRAME.head(1).to_dict(as_series=False)
    pq.write_table(pa.table(inputs | dict(zip(TYPED, sent, strict=True))), file)

    def answer(accept):
        kind, keep = formats.PARQUET, list(TYPED)
        response = score(api, homes["price"], file.getvalue(), kind, accept, keep=keep)
        assert response.status_code == 200, response.text
        return io.BytesIO(response.content)

    assert pq.read_table(answer(formats.PARQUET)).select(list(TYPED)) == sent
    assert pa.ipc.open_stream(answer(formats.ARROW_STREAM)).read_all().select(list(TYPED)) == sent
    spelt = {name: text for name, (_, text) in TYPED.items()}
    assert json.load(answer(formats.JSON_LINES)).items() >= spelt.items()
    (row,) = csv.DictReader(io.TextIOWrapper(answer(formats.CSV)))
    assert json.loads(row.pop("place")) == spelt.pop("place")
    assert row.items() >= {name: str(text) for name, text in spelt.items()}.items()


def test_a_sheets_kept_number_gains_no_digit(api, homes):
    frame = FRAME.head(1).with_columns(code=1.234)
    (found,) = ok(score(api, homes["price"], frame, formats.XLSX, keep="code"))["predictions"]
    assert found["code"] == "1.234"


@pytest.mark.parametrize("bad", [[1], [0, 1, 2, 3], list(range(1, 200, 2))], ids=len)
@pytest.mark.parametrize("kind", [formats.CSV, formats.JSON])
def test_a_bad_row_can_fail_alone(api, homes, kind, bad):
    rows = [ASKED[at % 4] | {"id": at} for at in range(max(4, bad[-1] + 1))]
    wanted = expected(api, homes["sold"]) * (len(rows) // 4)
    for at in bad:
        rows[at]["size"] = "big"
        wanted[at] = {"value": None, "error": "Column 'size': 'big' is not a number."}
    body = json.dumps({"rows": rows})
    if kind == formats.CSV:
        body = pl.DataFrame(rows, schema_overrides={"size": pl.String})
    response = score(api, homes["sold"], body, kind, errors="rows", keep="id")
    found = ok(response)["predictions"]
    assert [int(each.pop("id")) for each in found] == list(range(len(rows)))
    assert found == up_to_rounding(wanted)
    assert int(response.headers["lineal-failed-rows"]) == len(bad)
    assert int(response.headers["lineal-rows"]) == len(rows) - len(bad)
    found = table(score(api, homes["sold"], body, kind, formats.PARQUET, errors="rows"))
    assert found["value"].to_list() == [each["value"] for each in wanted]
    assert found["error"].to_list() == [each.get("error") for each in wanted]
    problem(score(api, homes["sold"], body, kind), 422, "invalid_rows")


def test_failed_rows_move_no_warning_and_hide_no_fault_of_the_request(api, homes):
    content = b"size,area,lift\nbig,north,maybe\n1e308,north,true\n60,west,true\n"
    response = score(api, homes["price"], content, errors="rows")
    first, second, _ = ok(response)["predictions"]
    assert "'big'" in first["error"] and "'maybe'" in first["error"]
    assert "too large" in second["error"]
    assert json.loads(response.headers["lineal-warnings"])[0]["message"].startswith("Row 2:")
    strict = score(api, homes["price"], content, errors="rows", strict=True)
    assert strict.headers["lineal-failed-rows"] == "3"
    problem(score(api, homes["price"], b"size,area\n60,north\n", errors="rows"), 422)
    problem(score(api, homes["sold"], FRAME, errors="rows", interval=0.9), 422)
    body = json.dumps({"rows": [7, {}, ASKED[0]]})
    found = ok(score(api, homes["price"], body, formats.JSON, errors="rows", keep="id"))
    assert [(each["id"], "error" in each) for each in found["predictions"]] == [
        (None, True),
        (None, True),
        (7, False),
    ]


def test_a_row_with_too_many_cells_can_fail_alone(api, homes):
    content = b"id,size,area,lift\n1,60,north,true\n2,1,200,north,true\n3,70,south,true\n"
    found = table(score(api, homes["price"], content, accept=formats.CSV, errors="rows", keep="id"))
    assert (found["id"].to_list(), found["value"].is_null().to_list()) == ([1, 2, 3], [0, 1, 0])
    assert "line 3 has 5 cells" in found["error"][1]
    problem(score(api, homes["price"], content), 422, "ragged_row")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_a_file_is_laid_out_as_a_dataset_is(api, homes, kind):
    rows = [["area", "size", "lift"], [Merged("north", 2), 60, True], [None, 75, False]]
    content = PACKERS["zip"](WORKBOOKS[kind]({"data": [*rows, ["Summe", 135], ["Quelle: Ann"]]}))
    answer = ok(score(api, homes["price"], content, "application/zip"))
    asked = records(area=["north"] * 2, size=[60, 75], lift=[True, False])
    assert answer["predictions"] == up_to_rounding(
        api.predict(homes["price"], *asked)["predictions"]
    )
    assert [warning["code"] for warning in answer["warnings"]] == ["skipped_rows"] * 2


def test_a_datasets_small_percentages_are_not_in_doubt(api, name):
    training = api.upload(b"rate,y\n1%,1\n10%,9\n20%,22\n30%,29\n")["id"]
    api.train(name, type="linear", target="y", dataset=training)

    def warnings(content):
        body = {"dataset": api.upload(content)["id"]}
        (found,) = ok(api.post(f"/models/{name}/predict", json=body))["predictions"]
        return [warning["code"] for warning in found.get("warnings", ())]

    assert (warnings(b"rate\n0.2%\n"), warnings(b"rate\n0.2\n")) == ([], ["ambiguous_percent"])


def test_a_file_is_read_by_the_training_files_rules(api, name):
    dataset = api.upload(b"x;y\n1,5;3\n2,5;5\n1.000,5;2001\n")
    api.train(name, type="linear", target="y", dataset=dataset["id"])
    frame = pl.DataFrame({"x": [1.234, 1234.0]})
    for content, kind in [(b"X;z\n1,234;a\n1.234;b\n", formats.CSV), (frame, formats.XLSX)]:
        answer = ok(score(api, name, content, kind))["predictions"]
        assert [each["value"] for each in answer] == approx([2.468, 2468])


@pytest.mark.parametrize("options", [{}, {"explain": True}])
def test_no_rows_give_no_predictions(api, homes, options):
    content = b"size,area,lift\n"
    assert ok(score(api, homes["grade"], content, **options))["predictions"] == []
    found = table(score(api, homes["grade"], content, accept=formats.PARQUET, **options))
    assert (found.height, found.columns[0]) == (0, "value")


@pytest.mark.parametrize(
    ("content", "more", "status", "words"),
    [
        (b"sise,area,lift\n1,north,true\n", {}, 422, "'sise'"),
        (b"size,area,lift\n1,north,true\n", {"keep": "aera"}, 422, "Did you mean 'area'"),
        (b"size,area,lift\n1,north,true\n", {"accept": "text/html"}, 406, "text/csv"),
        (b"size,area,lift\n1,north,true\n", {"kind": ""}, 422, "Content-Type"),
        (b"60,north,true\n70,north,false\n", {}, 422, "has no header"),
        (b"\xf0\xe0\xe7,area,lift\n1,north,true\n", {}, 422, "`encoding`"),
        (b"PAR1\x15 cut short", {}, 422, "damaged"),
        (b'{"rows": []}', {"kind": formats.JSON, "sheet": "2"}, 422, "only to a file"),
        (b'{"rows": [], "dataset": "a"}', {"kind": formats.JSON}, 422, "either"),
        (b'{"dataset": "a"}', {"kind": formats.JSON}, 404, "no dataset"),
    ],
)
def test_a_mistake_is_named(api, homes, content, more, status, words):
    assert words in problem(score(api, homes["price"], content, **more), status)["detail"]


def memory_of(server):
    """Pages that forked processes share are counted once."""
    total = 0
    for process in server.family():
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


@pytest.mark.skipif(not psutil.LINUX, reason="needs Linux's account of shared memory")
def test_a_million_rows_are_scored_in_little_memory(deployment):
    server = deployment.serve()
    server.api.train(
        "wide", type="linear", target="y", dataset=server.api.upload(noisy_line(500, 15))["id"]
    )
    content = noisy_line(1_000_000, 15)
    samples, done = [memory_of(server)], threading.Event()

    def watch():
        while not done.wait(0.05):
            samples.append(memory_of(server))

    threading.Thread(target=watch, daemon=True).start()
    try:
        found = table(score(server.api, "wide", content, accept=formats.CSV, keep="y"))
    finally:
        done.set()
    assert found.height == 1_000_000
    assert (found["y"] - found["value"]).std() == approx(1, abs=0.05)  # The noise.
    assert len(samples) > 3 and max(samples) - samples[0] < 300e6
    assert not any((deployment.config.data_dir / "scratch").rglob("answer"))


def test_a_row_of_nothing_but_missing_values_keeps_its_place(api, name):
    api.train(
        name, type="linear", target="y", rows=[{"a": n, "b": n * n, "y": n} for n in range(5)]
    )
    answer = ok(score(api, name, b"a,b\n1,1\n,\n3,9\n"))
    assert [each["value"] for each in answer["predictions"]] == approx([1, 2, 3])
