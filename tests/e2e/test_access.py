import pytest

from tests.e2e.harness import PATIENCE, ok, problem

ASK = {"rows": [{"size": 600}]}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_without_keys_a_foreign_host_is_refused(api):
    problem(api.get("/models", headers={"Host": "rebound.example"}), 403, "foreign_host")
    ok(api.get("/models", headers={"Host": "localhost:8000"}))


@pytest.mark.parametrize("path", ["/datasets", "/models/any/predict"])
def test_without_keys_another_sites_page_cannot_write(api, path):
    response = api.post(path, content=b"a\n1\n", headers={"Origin": "https://other.example"})
    problem(response, 403, "cross_site")


def test_its_own_page_can_write(server, api):
    headers = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
    ok(api.post("/datasets", content=b"a,b\n1,2\n", headers=headers), 201)


def test_without_keys_it_will_not_listen_beyond_loopback(deployment):
    # An address reserved for documentation: no machine can bind it.
    server = deployment.start("serve", "--host", "192.0.2.1")
    assert server.popen.wait(PATIENCE) == 1
    assert "Set LINEAL_API_KEYS" in server.log_path.read_text()


def test_keys_decide_who_may_do_what(deployment):
    server = deployment.serve(api_keys="first-key, second-key", predict_keys="small-key")
    api = server.api
    for path in ("/health/live", "/health/ready", "/docs", "/openapi.json"):
        assert api.get(path).status_code == 200
    for path in ("/models", "/metrics", "/unknown"):
        problem(api.get(path), 401)
        problem(api.get(path, headers=bearer("wrong")), 401)
        problem(api.get(path, headers=bearer("small-key")), 403)
    refused = api.post("/models/houses/predict", json=ASK)
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")

    api.headers.update(bearer("second-key") | {"Host": "lineal.example"})
    api.train_houses("houses")
    ok(api.post("/models/houses/predict", json=ASK, headers=bearer("small-key")))
    problem(api.delete("/models/houses", headers=bearer("small-key")), 403)
    server.stop()
    assert "-key" not in server.log_path.read_text()
