from tests.e2e.harness import ok, problem
from tests.e2e.tables import noisy_line, records


def test_advice_can_be_sent_back(api, name):
    rows = records(x=[1, 1, 1, 2, 2, 3, 3, 4, 4, 5], y=[0, 1, 2, 3, 5, 8, 10, 15, 17, 25])
    request = {"type": "linear", "target": "y", "rows": rows}
    api.train(name, **request)
    before = ok(api.get(f"/models/{name}/diagnostics"))["checks"][0]
    assert (before["name"], before["verdict"], before["columns"]) == ("linearity", "fail", ["x"])
    api.train(name, **request | before["settings"])
    assert ok(api.get(f"/models/{name}@2/diagnostics"))["checks"][0]["verdict"] == "pass"


def test_an_infinite_vif_is_null(api, name):
    rows = records(a=[1, 2, 3, 5], b=[2, 4, 6, 10], y=[1, 2, 4, 3])
    api.train(name, type="linear", target="y", rows=rows)
    diagnostics = ok(api.get(f"/models/{name}/diagnostics"))
    assert diagnostics["vif"] == {"a": None, "b": None}
    assert "Infinite" in diagnostics["vif_notes"]["b"]


def test_drift(api, name):
    trained_on = api.upload(noisy_line(500))["id"]
    api.train(name, type="ridge", target="y", dataset=trained_on)
    swapped = api.upload(noisy_line(500, seed=1).replace(b"x0,x1,x2,y", b"x0,x1,y,x2"))["id"]
    columns = ok(api.post(f"/models/{name}/drift", json={"dataset": swapped}))["columns"]
    assert {c["name"]: c["verdict"] for c in columns} == {"x0": "pass", "x1": "pass", "x2": "fail"}

    lacking = api.upload(noisy_line(50, columns=2))["id"]
    refusal = problem(api.post(f"/models/{name}/drift", json={"dataset": lacking}), 422)
    assert "'x2'" in refusal["detail"]
    problem(api.post(f"/models/{name}/drift", json={"dataset": "ds_0"}), 404, "dataset_not_found")
    problem(api.post(f"/models/{name}/drift", json={}), 422)


def test_the_report_outlives_its_dataset(api, name):
    dataset = api.upload(noisy_line(100))
    api.train(name, type="lasso", target="y", dataset=dataset["id"], features=["x0", "x1"])
    report = api.get(f"/models/{name}/report")
    assert report.headers["content-type"] == "text/html; charset=utf-8"
    assert report.headers["content-security-policy"].startswith("default-src 'none'")
    assert dataset["sha256"] in report.text and "not among the features" in report.text

    ok(api.delete(f"/datasets/{dataset['id']}"), 204)
    later = api.get(f"/models/{name}/report").text
    assert "since deleted" in later and dataset["sha256"] in later
    problem(api.get(f"/models/{name}@9/report"), 404)
