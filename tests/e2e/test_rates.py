"""A Poisson model with an exposure, through each way in and out of the service."""

import io
import sqlite3

import numpy as np
import onnxruntime
import polars as pl
import pytest
import statsmodels.api as sm
from pytest import approx

from tests.core.families.tables import design, policies
from tests.e2e.harness import PATIENCE, ok, problem

COLUMNS = policies(power=1)
FRAME = pl.DataFrame(COLUMNS)
REQUEST = {"type": "poisson", "target": "y", "exposure": "years", "lambda": 0}


@pytest.fixture(scope="module")
def expected(api):
    api.train("claims", dataset=api.upload(FRAME.write_csv())["id"], **REQUEST)
    x, poisson = sm.add_constant(design(COLUMNS)), sm.families.Poisson()
    return sm.GLM(COLUMNS["y"], x, poisson, exposure=COLUMNS["years"]).fit(tol=1e-12).mu


def test_a_file_is_scored_with_reasons(api, expected):
    headers = {"Content-Type": "text/csv", "Accept": "text/csv"}
    answer = api.post(
        "/models/claims/predict?explain=true", content=FRAME.write_csv(), headers=headers
    )
    scored = pl.read_csv(io.BytesIO(answer.content))
    assert scored["value"].to_numpy() == approx(expected)
    parts = scored.select("baseline", "^contribution_.*$")
    assert np.exp(parts.sum_horizontal().to_numpy()) == approx(expected)


def test_the_exports_agree(api, expected):
    ok(api.post("/models/copy/import", content=api.get("/models/claims/export").content), 201)
    assert api.value("copy", FRAME.row(0, named=True)) == approx(expected[0])

    graph = onnxruntime.InferenceSession(api.get("/models/claims/export?format=onnx").content)
    feed = {given.name: COLUMNS[given.name] for given in graph.get_inputs()}
    assert graph.run(["value"], feed)[0] == approx(expected)

    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE input (a, b, region, years, y)")
    database.executemany("INSERT INTO input VALUES (?, ?, ?, ?, ?)", FRAME.rows())
    answers = database.execute(api.get("/models/claims/export?format=sql").text)
    assert [value for (value,) in answers] == approx(expected)


def test_the_report_speaks_of_rates(api, expected):
    page, held_out = (
        api.get("/models/claims/report").text,
        ok(api.get("/models/claims/metrics"))["validation"],
    )
    assert "log(expected y per unit of years)" in page and f"{held_out['d2']:.3f}" in page
    assert "overdispersion" in page and "Pearson residuals" in page and "Q-Q" not in page


def test_a_bad_row_is_named(api, expected):
    rows = FRAME.head(30).to_dicts()
    rows[12]["years"] = 0
    job = api.submit("refused", wait=PATIENCE, rows=rows, **REQUEST)
    assert job["error"]["code"] == "invalid_value" and "row 12" in job["error"]["detail"]
    refusal = problem(api.post("/models/claims/predict", json={"rows": rows}), 422, "invalid_rows")
    assert "row 12" in refusal["detail"]
