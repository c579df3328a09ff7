import numpy as np
import pytest

from core.exports.document import checksum
from tests.core.exports.engines import run_onnx, run_sqlite
from tests.e2e.harness import ok, problem
from tests.e2e.tables import records

ROWS = [{"size": 600, "id": 1}, {"size": None, "id": 2}]


def export(api, ref, **options):
    response = api.get(f"/models/{ref}/export", params=options)
    assert response.status_code == 200, response.text
    return response


def test_onnx_and_sql_score_as_the_service_does(api, name):
    api.train_houses(name)
    served = pytest.approx([one["value"] for one in api.predict(name, *ROWS)["predictions"]])
    graph = export(api, name, format="onnx")
    assert graph.headers["content-disposition"] == f'attachment; filename="{name}-1.onnx"'
    assert [answer["value"] for answer in run_onnx(graph.content, ROWS)] == served
    answers = run_sqlite(export(api, name, format="sql", dialect="sqlite", keep="id").text, ROWS)
    assert [answer["value"] for answer in answers] == served
    assert [answer["id"] for answer in answers] == [1, 2]


def test_a_fresh_service_serves_an_import(api, name, deployment):
    x = np.random.default_rng(0).normal(size=(2, 60))
    rows = records(size=x[0].tolist(), sold=(x.sum(axis=0) > 0).tolist())
    api.train(name, type="logistic", target="sold", rows=rows)
    fresh = deployment.serve("--no-worker").api
    response = fresh.post("/models/copy/import", content=export(api, name, format="json").content)
    assert ok(response, 201) == {"model": "copy", "version": 1, "live": True}
    assert ok(fresh.get(response.headers["location"]))["dataset"] is None
    ours, theirs = (
        api.predict(name, *ROWS, explain=True),
        fresh.predict("copy", *ROWS, explain=True),
    )
    assert theirs["predictions"] == ours["predictions"]
    for page in ("metrics", "diagnostics"):
        assert ok(fresh.get(f"/models/copy/{page}")) == ok(api.get(f"/models/{name}/{page}"))
    assert fresh.get("/models/copy/report").status_code == 200


def test_a_later_import_goes_live_only_when_promoted(api, name):
    api.train_houses(name)
    content = export(api, name).content
    assert not ok(api.post(f"/models/{name}/import", content=content), 201)["live"]
    assert ok(api.post(f"/models/{name}/import?promote=true", content=content), 201)["live"]
    assert api.predict(name, ROWS[0])["version"] == 3


def test_an_import_is_not_held_to_the_limit_for_json(deployment):
    api = deployment.serve(max_json_bytes=1000).api
    api.train_houses("houses")
    content = export(api, "houses").content
    assert len(content) > 1000
    ok(api.post("/models/copy/import", content=content), 201)


def test_a_bad_file_adds_no_version(api, name):
    api.train_houses(name)
    content = export(api, name).content
    for body, code in [
        (b"", "invalid_json"),
        (content[:-20], "invalid_json"),
        (export(api, name, format="onnx").content, "invalid_json"),
        (b"[]", "invalid_export"),
        (content.replace(b'"size"', b'"area"'), "invalid_export"),
        (content.replace(b'"version":2', b'"version":3'), "newer_format"),
    ]:
        problem(api.post(f"/models/{name}/import", content=body), 422, code)
    assert api.versions(name) == [1]


def test_a_file_whose_report_would_fail_is_refused(api, name):
    api.train_houses(name)
    document = export(api, name).json()
    document["model"]["audit"]["scatter"] = {"fitted": [], "residuals": []}
    document["sha256"] = checksum(document["model"])
    problem(api.post(f"/models/{name}/import", json=document), 422, "invalid_export")


def test_mistakes_in_asking_for_an_export(api, name):
    rows = records(note=["good one", "bad one"] * 2, y=[1, 0, 1, 0])
    api.train(name, type="naive_bayes", target="y", rows=rows, columns={"note": {"as": "text"}})
    url = f"/models/{name}/export"
    for kind in ("onnx", "sql"):
        refused = problem(api.get(url, params={"format": kind}), 422, "not_exportable")
        assert refused["errors"][0]["column"] == "note"
    for query in ("format=pickle", "format=sql&dialect=mysql", "format=onnx&dialect=sqlite"):
        problem(api.get(f"{url}?{query}"), 422, "invalid_request")
    problem(api.get("/models/absent/export"), 404)
