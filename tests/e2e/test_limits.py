import gzip

import pytest

from tests.e2e.harness import HOUSES, PATIENCE, Deployment, eventually, ok, problem
from tests.e2e.tables import endless_training

LIMITS = {
    "max_upload_bytes": "200kB",
    "max_columns": 5,
    "max_json_bytes": 10_000,
    "max_json_depth": 6,
    "max_predict_rows": 3,
    "max_queued_jobs": 1,
    "worker_jobs": 1,
    "job_seconds": 5,
}
LINEAR = {"type": "linear", "target": "price", "rows": HOUSES}


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("limited")) as deployment:
        deployment.serve(**LIMITS).api.train_houses("houses")
        yield deployment


@pytest.fixture
def api(limited):
    return limited.processes[0].api


def stored_files(deployment):
    data = deployment.folder / "data"
    return {path for folder in ("files", "scratch") for path in (data / folder).rglob("*")}


def in_chunks(content):
    """Sent with no Content-Length."""
    return (content[start : start + 4096] for start in range(0, len(content), 4096))


@pytest.mark.parametrize("send", [bytes, in_chunks, gzip.compress])
def test_too_large_an_upload(limited, api, send):
    before = stored_files(limited)
    problem(api.post("/datasets", content=send(b"a,b\n" + b"1,2\n" * 60_000)), 413, "too_large")
    assert stored_files(limited) == before


def test_too_many_columns(api):
    problem(api.post("/datasets", content=b"a,b,c,d,e,f\n1,2,3,4,5,6\n"), 413, "too_many_columns")


@pytest.mark.parametrize("route", ["predict", "evaluate", "train"])
@pytest.mark.parametrize("send", [bytes, in_chunks])
def test_too_much_json(api, route, send):
    body = send(b'{"rows": []}' + b" " * 10_000)
    problem(api.post(f"/models/houses/{route}", content=body), 413, "too_large")


@pytest.mark.parametrize("route", ["predict", "evaluate", "train"])
def test_too_deep_json(api, route):
    body = b'{"rows": [{"size": [[[[1]]]]}]}'
    problem(api.post(f"/models/houses/{route}", content=body), 413, "too_deep")


def test_too_many_rows(api):
    assert len(api.predict("houses", *HOUSES)["predictions"]) == 3
    problem(api.post("/models/houses/predict", json={"rows": HOUSES * 2}), 413, "too_many_rows")


def test_a_full_queue_and_a_job_out_of_time(limited, api):
    endless = api.submit("endless", **endless_training(api))
    eventually(lambda: api.job(endless)["status"] == "running")
    waiting = api.submit("waiting", **LINEAR)
    before = stored_files(limited)
    refused = api.post("/models/refused/train", json=LINEAR)
    problem(refused, 429, "queue_full")
    assert refused.headers["retry-after"]
    assert stored_files(limited) == before

    assert api.job(endless, wait=PATIENCE)["error"]["code"] == "timed_out"
    assert api.job(waiting, wait=PATIENCE)["status"] == "succeeded"


def test_a_job_out_of_memory(deployment):
    api = deployment.serve(job_memory_bytes="20MB").api
    job = api.submit("large", wait=PATIENCE, **endless_training(api))
    assert (job["status"], job["error"]["code"]) == ("failed", "out_of_memory")
    ok(api.get("/health/ready"))
