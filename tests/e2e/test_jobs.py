from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from tests.e2e.harness import HOUSES, PATIENCE, eventually, is_running, ok, problem
from tests.e2e.tables import endless_training, records

LINEAR = {"type": "linear", "target": "price", "rows": HOUSES}


def estimates(api, name):
    coefficients = ok(api.get(f"/models/{name}"))["coefficients"]
    return {each["term"]: each["estimate"] for each in coefficients}


def test_a_job_is_accepted_then_followed(api, name):
    response = api.post(f"/models/{name}/train", json=LINEAR)
    assert ok(response, 202)["model"] == name
    job = ok(api.get(response.headers["location"], params={"wait": PATIENCE}))
    assert (job["status"], job["version"], job["live"], job["error"]) == (
        "succeeded",
        1,
        True,
        None,
    )
    assert job["progress"]["fraction"] == 1
    assert ok(api.get("/jobs", params={"model": name})) == {"items": [job], "next": None}


@pytest.mark.parametrize(("kind", "intercept", "slope"), [("ridge", 103, 1), ("lasso", 101.5, 1.5)])
def test_lambda_means_what_the_objective_says(api, name, kind, intercept, slope):
    rows = records(x=range(1, 6), y=range(102, 112, 2))
    api.train(name, type=kind, target="y", rows=rows, standardize=False, **{"lambda": 1})
    assert estimates(api, name) == approx({"(intercept)": intercept, "x": slope})


def test_timestamps_keep_their_precision(api, name):
    rows = records(t=[1.7e12 + day * 86_400_000 for day in range(6)], y=range(10, 22, 2))
    api.train(name, type="linear", target="y", rows=rows)
    assert estimates(api, name)["t"] == approx(2 / 86_400_000, rel=1e-9, abs=0)


def test_a_failed_job_says_why_and_makes_no_model(api, name):
    rows = records(x=range(1000, 3500, 500), y=range(150, 400, 50))
    descent = {"solver": "batch", "standardize": False, "learning_rate": 0.1}
    job = api.submit(name, wait=PATIENCE, type="linear", target="y", rows=rows, **descent)
    assert (job["status"], job["version"], job["error"]["code"]) == ("failed", None, "diverged")
    problem(api.get(f"/models/{name}"), 404)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"type": "ridge", "lamda": 1}, "Did you mean 'lambda'"),
        ({"type": "ridge", "alpha": 1}, "Did you mean 'lambda'"),
        ({"type": "ridge", "lambda": -1}, "'lambda'"),
        ({"lambda": 1}, "does not apply"),
        ({"type": "forest"}, "'type'"),
        ({"target": "prise"}, "Did you mean 'price'"),
        ({"dataset": "ds_1"}, "either"),
        ({"rows": None}, "either"),
        ({"rows": []}, "at least one"),
        ({"rows": [HOUSES[0], 7]}, "Row 1"),
    ],
)
def test_a_mistake_is_refused_at_once_and_stores_nothing(api, name, change, words):
    before = ok(api.get("/datasets?limit=1"))
    assert words in problem(api.post(f"/models/{name}/train", json=LINEAR | change), 422)["detail"]
    assert ok(api.get("/datasets?limit=1")) == before
    assert ok(api.get("/jobs", params={"model": name}))["items"] == []


def test_a_setting_in_the_query_is_not_ignored(api, name):
    response = api.post(f"/models/{name}/train?promote=true", json=LINEAR)
    assert "'promote'" in problem(response, 422)["detail"]


@pytest.mark.parametrize("value", ["NaN", "1e999"])
def test_a_non_finite_cell_is_named(api, name, value):
    body = f'{{"type": "linear", "target": "y", "rows": [{{"x": 1, "y": 1}}, {{"x": {value}}}]}}'
    (error,) = problem(api.post(f"/models/{name}/train", content=body), 422)["errors"]
    assert (error["row"], error["column"]) == (1, "x")


@pytest.mark.parametrize("name", ["Houses", "a@1", "a.b", "x" * 65, "a%0A"])
def test_a_name_must_be_plain(api, name):
    assert "lower-case" in problem(api.post(f"/models/{name}/train", json=LINEAR), 422)["detail"]


def test_an_idempotency_key_gives_one_job(api, name):
    def post(body):
        headers = {"Idempotency-Key": name}
        return api.post(f"/models/{name}/train?wait={PATIENCE}", json=body, headers=headers)

    with ThreadPoolExecutor() as pool:
        responses = pool.map(post, [LINEAR, LINEAR, dict(reversed(LINEAR.items()))])
    assert len({ok(response, 202)["id"] for response in responses}) == 1
    assert api.versions(name) == [1]
    problem(post(LINEAR | {"rows": HOUSES[:2]}), 422, "idempotency_key_reused")


def test_jobs_sent_together_get_consecutive_versions(api, name):
    dataset = api.train_houses(name)["dataset"]
    with ThreadPoolExecutor(8) as pool:
        jobs = pool.map(lambda _: api.train_houses(name, rows=None, dataset=dataset), range(8))
    assert sorted(job["version"] for job in jobs) == list(range(2, 10))


def test_predictions_go_on_during_training_and_cancelling_stops_it(server, api, name):
    api.train_houses(name)
    request = endless_training(api)
    idle = set(server.family())
    job = api.submit(name, **request)
    eventually(lambda: api.job(job)["progress"]["stage"] not in ("queued", "starting"))
    (training,) = set(server.family()) - idle
    assert training.nice() > server.family()[0].nice()
    assert api.value(name, {"size": 600}) == approx(105.1747, abs=1e-4)
    assert api.job(job, wait=0.1)["status"] == "running"

    assert ok(api.post(f"/jobs/{job['id']}/cancel"))["status"] == "cancelled"
    eventually(lambda: not is_running(training))
    assert api.job(job)["status"] == "cancelled"
    assert api.versions(name) == [1]


def test_a_finished_job_cannot_be_cancelled(api, name):
    problem(api.post(f"/jobs/{api.train_houses(name)['id']}/cancel"), 409, "job_finished")
