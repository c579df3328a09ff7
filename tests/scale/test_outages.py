from pytest import approx

from tests.e2e.harness import HOUSES, PATIENCE, eventually, ok, problem
from tests.e2e.traffic import line


def assert_unavailable(response, code):
    problem(response, 503, code)
    assert response.headers["retry-after"]


def test_while_the_database_is_down(deployment, postgres):
    server = deployment.serve()
    api = server.api
    api.train_houses("houses")
    job = api.submit("later", type="linear", target="price", rows=HOUSES)
    postgres.stop()

    assert api.value("houses", {"size": 600}) == approx(105.1747, abs=1e-4)
    ok(api.get("/health/live"))
    for path in ("/health/ready", "/datasets", "/jobs", "/models", "/models/houses"):
        assert_unavailable(api.get(path), "database_unavailable")
    assert_unavailable(api.post("/datasets", content=line(1)), "database_unavailable")
    server.await_log("heartbeat failed")

    postgres.start()
    eventually(lambda: api.get("/health/ready").json().get("workers"))
    assert api.job(job, wait=PATIENCE)["version"] == 1
    assert api.train_houses("houses")["version"] == 2


def test_while_the_store_is_down(deployment, seaweed):
    first = deployment.serve()
    dataset = first.api.upload(line(1000))["id"]
    request = {"type": "linear", "target": "y", "dataset": dataset}
    for _ in range(2):
        first.api.train("line", **request)
    # It has never been asked for a prediction.
    fresh = deployment.serve("--no-worker", log_level="debug")
    fresh.await_log("model loaded")
    seaweed.stop()

    api = fresh.api
    assert api.value("line", {"x": 1}) == approx(1002)
    for response in (
        api.post("/datasets", content=line(1)),
        api.get(f"/datasets/{dataset}/rows"),
        api.get("/models/line/metrics"),
        api.post("/models/line@2/predict", json={"rows": []}),
        api.put("/models/line/aliases/live", json={"version": 2}),
    ):
        assert_unavailable(response, "storage_unavailable")
    assert api.predict("line")["version"] == 1
    job = api.submit("line", **request)
    eventually(lambda: api.job(job)["progress"]["stage"] == "waiting: storage_unavailable")

    seaweed.start()
    assert api.job(job, wait=PATIENCE)["version"] == 3
    assert api.value("line@2", {"x": 1}) == approx(1002)
    assert len(ok(api.get("/datasets"))["items"]) == 1
