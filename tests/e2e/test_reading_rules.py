import io

import polars as pl
from pytest import approx

from app.web import formats
from tests.e2e.harness import ok, problem

VERSIONS = [{"c": c, "y": y} for y, c in enumerate(["1.10", "1.1", "beta", "alpha"], start=1)] * 2


def test_a_dataset_that_lost_its_text_is_refused_until_it_is_kept(api, name):
    api.train(name, type="linear", target="y", rows=VERSIONS)
    file = "c,y\n1.10,1\n1.1,2\n"
    lossy, kept = ({"dataset": api.upload(file, **how)["id"]} for how in ({}, {"text": "c"}))
    for route in ("predict", "evaluate", "drift"):
        refusal = problem(
            api.post(f"/models/{name}/{route}", json=lossy), 422, "conflicting_column"
        )
        assert "`text` set to 'c'" in refusal["detail"]
        ok(api.post(f"/models/{name}/{route}", json=kept))
    answer = ok(api.post(f"/models/{name}/predict", json=kept))
    assert [each["value"] for each in answer["predictions"]] == approx([1, 2])


def test_inline_text_read_as_a_category_keeps_its_spelling(api, name):
    rows = VERSIONS[:2] * 2
    api.train(name, type="linear", target="y", rows=rows, columns={"c": {"as": "category"}})
    assert [api.value(name, row) for row in rows] == approx([1, 2, 1, 2])


def test_a_model_takes_the_rows_and_the_dataset_that_it_was_trained_on(api, name):
    rows = [{"x": n, "y": 2 * n} for n in range(30)] + [{"x": "Free", "y": 100}] * 5
    dataset = api.upload("x,y\n" + "".join(f"{row['x']},{row['y']}\n" for row in rows))["id"]
    api.train(name, type="linear", target="y", dataset=dataset)
    assert api.value(name, rows[-1]) == approx(100)
    assert ok(api.post(f"/models/{name}/evaluate", json={"dataset": dataset}))["r2"] == approx(1)
    problem(api.post(f"/models/{name}/predict", json={"rows": [{"x": "abc"}]}), 422)


def test_an_answer_as_a_workbook_holds_no_formula(api, name):
    api.train(name, type="linear", target="y", rows=VERSIONS)
    notes = ["=1+1", "{=1+1}", "007"]
    response = api.post(
        f"/models/{name}/predict?keep=note",
        json={"rows": [{"c": "beta", "note": note} for note in notes]},
        headers={"Accept": formats.XLSX},
    )
    assert response.headers["content-type"] == formats.XLSX
    sheet = pl.read_excel(io.BytesIO(response.content))
    assert sheet["note"].to_list() == notes
    assert sheet["value"].to_list() == approx([3, 3, 3])
