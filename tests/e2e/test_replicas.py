from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from pytest import approx

from tests.e2e.harness import Deployment, eventually, ok
from tests.e2e.traffic import line, running


@pytest.fixture(scope="module")
def replicas(tmp_path_factory):
    """Two, each with a worker, started at the same moment on an empty database."""
    with Deployment(tmp_path_factory.mktemp("replicas"), warm=True) as deployment:
        starting = [deployment.start("serve", "--port", "0") for _ in range(2)]
        yield [deployment.connect(server).api for server in starting]


def train_line(api, name, height, **more):
    return api.train(
        name, type="linear", target="y", dataset=api.upload(line(height))["id"], **more
    )


def test_twenty_jobs_at_once_give_versions_1_to_20(replicas, name):
    request = {"type": "linear", "target": "y", "dataset": replicas[0].upload(line(0))["id"]}
    with ThreadPoolExecutor(20) as pool:
        jobs = list(pool.map(lambda api: api.train(name, **request), replicas * 10))
    assert sorted(job["version"] for job in jobs) == list(range(1, 21))
    assert [job["version"] for job in jobs if job["live"]] == [1]
    assert replicas[1].versions(name) == list(range(1, 21))


def test_a_hundred_promotions_under_load(replicas, name):
    for version in (1, 2, 3):
        train_line(replicas[0], name, height=1000 * version)
    seen = set()

    def predict(api):
        answer = api.predict(name, {"x": 0})
        assert answer["predictions"][0]["value"] == approx(1000 * answer["version"])
        seen.add((api, answer["version"]))

    with running(*[partial(predict, api) for api in replicas * 2], pause=0.002):
        for promotion in range(1, 101):
            api, version = replicas[promotion % 2], promotion % 3 + 1
            ok(api.put(f"/models/{name}/aliases/live", json={"version": version}))
            assert api.predict(name)["version"] == version
        for api in replicas:
            eventually(lambda api=api: api.predict(name)["version"] == version)
    assert len(seen) == 6


def test_each_follows_the_other(replicas, name):
    first, second = replicas
    train_line(first, name, height=5)
    assert second.value(name, {"x": 1}) == approx(7)
    train_line(first, name, height=6, promote=True)
    eventually(lambda: second.predict(name)["version"] == 2)
    ok(second.delete(f"/models/{name}"), 204)
    eventually(lambda: first.post(f"/models/{name}/predict", json={"rows": []}).status_code == 404)
