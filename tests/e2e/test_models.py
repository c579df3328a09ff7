import json

import pytest
from pytest import approx

from tests.e2e.harness import HOUSES, PATIENCE, ok, problem
from tests.e2e.tables import noisy_line, records


def train_constant(api, name, value, **more):
    """A model that predicts `value` at x = 0."""
    rows = records(x=[-1, 0, 1], y=[value - 1, value, value + 1])
    return api.train(name, type="linear", target="y", rows=rows, **more)


def served(api, ref):
    answer = api.predict(ref, {"x": 0})
    return answer["version"], round(answer["predictions"][0]["value"])


def point(api, name, alias, version):
    return api.put(f"/models/{name}/aliases/{alias}", json={"version": version})


def test_only_the_first_version_goes_live_by_itself(api, name):
    assert [train_constant(api, name, value)["live"] for value in (10, 20)] == [True, False]
    assert served(api, name) == served(api, f"{name}@1") == served(api, f"{name}@live") == (1, 10)
    assert served(api, f"{name}@latest") == (2, 20)
    assert train_constant(api, name, 30, promote=True)["live"]
    assert served(api, name) == (3, 30)


def test_an_alias_promotes_and_rolls_back_at_once(api, name):
    train_constant(api, name, 10), train_constant(api, name, 20)
    for version in (2, 1, 2, 1):
        ok(point(api, name, "live", version))
        assert served(api, name) == (version, 10 * version)
    problem(point(api, name, "live", 3), 404, "version_not_found")
    problem(point(api, name, "latest", 1), 422, "reserved_alias")
    problem(point(api, name, "2", 1), 422, "reserved_alias")


def test_a_version_is_kept_while_an_alias_points_at_it(api, name):
    train_constant(api, name, 10), train_constant(api, name, 20)
    ok(point(api, name, "staging", 2))
    assert served(api, f"{name}@staging") == (2, 20)
    for version in (1, 2):
        problem(api.delete(f"/models/{name}@{version}"), 409, "version_in_use")
    problem(api.delete(f"/models/{name}/aliases/live"), 409)
    ok(api.delete(f"/models/{name}/aliases/staging"), 204)
    ok(api.delete(f"/models/{name}@2"), 204)
    problem(api.post(f"/models/{name}@2/predict", json={"rows": []}), 404, "version_not_found")
    assert served(api, f"{name}@latest") == (1, 10)


def test_numbers_are_not_reused_after_a_model_is_deleted(api, name):
    train_constant(api, name, 10)
    assert served(api, name) == (1, 10)
    problem(api.delete(f"/models/{name}@"), 404)
    ok(api.delete(f"/models/{name}"), 204)
    problem(api.post(f"/models/{name}/predict", json={"rows": []}), 404, "model_not_found")
    assert train_constant(api, name, 20)["live"]
    assert served(api, name) == (2, 20)


def test_models_and_versions_are_listed(api, name):
    train_constant(api, name, 10), train_constant(api, name, 20)
    (item,) = ok(api.get("/models", params={"cursor": name[:-1], "limit": 1}))["items"]
    assert (item["name"], item["version"], item["latest"], item["type"]) == (name, 1, 2, "linear")
    first = ok(api.get(f"/models/{name}/versions?limit=1"))
    rest = ok(api.get(f"/models/{name}/versions", params={"cursor": first["next"]}))
    versions = first["items"] + rest["items"]
    assert [(each["version"], each["aliases"]) for each in versions] == [(1, ["live"]), (2, [])]
    assert rest["next"] is None


def test_a_model_describes_itself(api, name):
    job = api.train_houses(name)
    model = ok(api.get(f"/models/{name}"))
    assert (model["name"], model["version"], model["dataset"]) == (name, 1, job["dataset"])
    assert (model["type"], model["task"], model["target"]) == ("linear", "regression", "price")
    assert [(each["name"], each["type"]) for each in model["inputs"]] == [("size", "number")]
    assert [each["term"] for each in model["coefficients"]] == ["(intercept)", "size"]
    assert model["convergence"]["converged"]


def test_evaluating_the_training_rows_gives_the_training_metrics(api, name):
    dataset = api.upload(noisy_line(200))["id"]
    api.train(name, type="ridge", target="y", dataset=dataset)
    metrics = ok(api.get(f"/models/{name}/metrics"))
    assert metrics["train"]["rmse"] < metrics["validation"]["rmse"] < metrics["baseline"]["rmse"]
    rows = ok(api.get(f"/datasets/{dataset}/rows?limit=200"))["items"]
    for body in ({"dataset": dataset}, {"rows": rows}):
        evaluated = ok(api.post(f"/models/{name}/evaluate", json=body))
        assert (evaluated["rows"], evaluated["mse"]) == (200, approx(metrics["train"]["mse"]))


def test_evaluation_takes_a_threshold(api, name):
    rows = records(x=[0] * 4 + [1] * 4, y=[1, 0, 0, 0, 1, 1, 1, 0])
    api.train(name, type="logistic", target="y", rows=rows, **{"lambda": 0})
    metrics = ok(api.post(f"/models/{name}/evaluate?threshold=0.1&beta=2", json={"rows": rows}))
    assert (metrics["recall"], metrics["precision"], metrics["f_beta"]) == (1, 0.5, approx(5 / 6))


@pytest.mark.parametrize(
    ("body", "status"),
    [({"rows": [{"size": 1}]}, 422), ({"dataset": "ds_0"}, 404), ({"rows": HOUSES, "x": 1}, 422)],
)
def test_evaluation_refuses_what_it_cannot_score(api, name, body, status):
    api.train_houses(name)
    problem(api.post(f"/models/{name}/evaluate", json=body), status)


def loans(good):
    labels = ["bad"] * 30 + ["good"] * good
    return [{"x": row % 7 + row // 30, "y": label} for row, label in enumerate(labels)]


def test_a_new_version_keeps_the_live_positive_class(api, name):
    def positive(good, **more):
        version = api.train(name, type="naive_bayes", target="y", rows=loans(good), **more)[
            "version"
        ]
        return api.predict(f"{name}@{version}", {"x": 1})["positive"]

    assert [positive(31), positive(29, threshold=0.3)] == ["bad", "bad"]
    assert [positive(31, positive="good"), positive(29)] == ["good", "bad"]
    assert [positive(31, positive="good", promote=True), positive(31)] == ["good", "good"]


def test_first_versions_that_train_at_once_agree_on_the_positive_class(api, name):
    datasets = [api.upload(json.dumps(loans(good)).encode())["id"] for good in (29, 31)]
    jobs = [api.submit(name, type="logistic", target="y", dataset=one) for one in datasets]
    versions = [api.job(job, wait=PATIENCE)["version"] for job in jobs]
    assert len({api.predict(f"{name}@{number}", {"x": 1})["positive"] for number in versions}) == 1
