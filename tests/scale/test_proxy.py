"""Other languages' HTTP clients and a browser, both straight to Lineal and through nginx."""

import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

from tests.e2e.console.conftest import browser, expect  # noqa: F401  Fixtures.
from tests.e2e.console.steps import HOUSES_CSV, drop, enter_key, follow, is_error, labelled, press
from tests.e2e.harness import HOUSES, LINEAL, PATIENCE, Api, Deployment, eventually, ok, problem
from tests.scale.nginx import Nginx
from tests.scale.services import ROOT, program

KEY = "a-key-with-full-access"
CALLS = ROOT / "tests" / "clients"
CLIENTS = {
    "curl": ["sh", CALLS / "calls.sh"],
    "curl-http2": ["sh", CALLS / "calls.sh", "--http2"],
    "node": ["node", CALLS / "calls.mjs"],
    "java": ["java", CALLS / "Calls.java"],
}
ROWS = 200_000  # Past the 1 MiB at which curl asks for leave to send, and nginx would refuse.


@pytest.fixture(scope="module")
def lineal(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("lineal"), services={}) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def server(lineal):
    return lineal.serve(api_keys=KEY, predict_keys="small-key")


@pytest.fixture(scope="module")
def nginx(server):
    with Nginx(server) as nginx:
        yield nginx


def through(nginx, key=KEY):
    headers = {"Authorization": f"Bearer {key}"}
    return Api(
        base_url=nginx.url, headers=headers, verify=nginx.trust, timeout=PATIENCE, trust_env=False
    )


@pytest.fixture(scope="module")
def api(nginx):
    with through(nginx) as api:
        api.train_houses("houses")
        yield api


@pytest.fixture(scope="module")
def trusting(nginx):
    """An environment in which each client trusts the certificate, and knows of no other proxy."""
    store, certificate = nginx.folder / "trusted.p12", str(nginx.certificate)
    keytool = ["-importcert", "-noprompt", "-file", certificate, "-storepass", "unused"]
    subprocess.run([program("keytool"), *keytool, "-keystore", store], check=True)
    java = f"-Djavax.net.ssl.trustStore={store} -Djavax.net.ssl.trustStorePassword=unused"
    names = ("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")
    return {"PATH": os.environ["PATH"], "JAVA_TOOL_OPTIONS": java} | dict.fromkeys(
        names, certificate
    )


def run(command, variables):
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["server", "nginx"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_at_its_defaults_uploads_trains_and_predicts(
    request, server, trusting, tmp_path, client, way
):
    table = tmp_path / "line.csv"
    table.write_text("x,y\n" + "".join(f"{x / 2},{x + 1}\n" for x in range(ROWS)))
    printed = run([*CLIENTS[client], request.getfixturevalue(way).url, KEY, table], trusting)
    dataset, job, answer = map(json.loads, printed.splitlines())
    assert (dataset["rows"], job["status"]) == (ROWS, "succeeded")
    assert answer["predictions"][0]["value"] == approx(21)
    assert {line["level"] for line in server.logged()} == {"info"}


def test_the_command_line_takes_an_address_with_a_prefix(nginx, api, trusting):
    variables = trusting | {"LINEAL_URL": nginx.url, "LINEAL_API_KEY": KEY}
    asked = ["--target", "price", "--type", "linear", "--feature", "size", "--name", "by-command"]
    run([LINEAL, "train", ROOT / "examples" / "houses.csv", *asked], variables)
    assert api.versions("by-command") == [1]


def test_every_link_leads_back_through_the_proxy(nginx, api):
    answers = [
        api.post("/datasets", content=HOUSES_CSV),
        api.post("/models/m/train", json={"type": "linear", "target": "price", "rows": HOUSES}),
        api.post("/models/copy/import", content=api.get("/models/houses/export").content),
        api.get("/models/?limit=1"),
        api.get(nginx.url),
    ]
    for answer in answers:
        link = answer.url.join(answer.headers["location"])
        assert str(link).startswith(f"{nginx.url}/")
        assert api.get(link).status_code == 200
    body = {"rows": [{"size": 600}]}
    redirected = api.post("/models/houses/predict/", json=body, follow_redirects=True)
    assert ok(redirected) == ok(api.post("/models/houses/predict", json=body))


def test_keys_and_each_protocols_errors_hold_under_the_prefix(nginx, api):
    with through(nginx, "small-key") as caller:
        for route in ("ping", "health", "version"):
            assert caller.get(f"/models/houses/{route}").status_code == 200
        assert ok(caller.get("/models/absent/ping"), 404)["error_code"] == "RESOURCE_DOES_NOT_EXIST"
        assert set(ok(caller.get("/v2/models/absent"), 404)) == {"error"}
        problem(caller.get("/models/houses/versions"), 403)
    with through(nginx, "wrong") as caller:
        ok(caller.get("/health/ready"))
        assert ok(caller.get("/models/houses/ping"), 401)["error_code"] == "UNAUTHENTICATED"


def test_the_proxy_does_not_open_a_service_that_has_no_keys(lineal):
    with Nginx(lineal.serve("--no-worker")) as nginx, through(nginx) as api:
        problem(api.get("/models", headers={"Host": "ml.example.com"}), 403, "foreign_host")


def test_a_caller_who_connects_as_the_port_closes_is_answered(lineal):
    leaving = lineal.serve("--no-worker", drain_seconds=1)
    address = ("127.0.0.1", leaving.api.base_url.port)
    with socket.create_connection(address) as late:
        leaving.popen.terminate()

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(address) != 0

        eventually(is_closed)
        late.sendall(b"GET /v2 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert late.recv(100).startswith(b"HTTP/1.1 200")


def test_no_prediction_fails_while_a_replica_stops(lineal, server, api):
    leaving = lineal.serve("--no-worker", api_keys=KEY, drain_seconds=3)

    def predict_until_it_is_gone(api):
        eventually(
            lambda: api.predict("houses", {"size": 600}) and leaving.popen.poll() is not None
        )
        return api.value("houses", {"size": 600})

    with Nginx(leaving, server) as nginx, through(nginx) as both, ThreadPoolExecutor() as threads:
        callers = [threads.submit(predict_until_it_is_gone, both) for _ in range(4)]
        leaving.await_log("request")
        leaving.popen.terminate()
        for path in ("/health/ready", "/v2/health/ready", "/v2/health/live"):
            eventually(lambda path=path: leaving.api.get(path).status_code == 503)
        assert [caller.result() for caller in callers] == [approx(105.1747, abs=1e-4)] * 4


@pytest.fixture
def page(browser, nginx):  # noqa: F811
    """Fails its test on an error, or on a request that leaves the prefix."""
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(PATIENCE * 1000)
        addresses, errors = [], []
        context.on("request", lambda request: addresses.append(request.url))
        context.on("console", lambda line: is_error(line) and errors.append(line.text))
        context.on("weberror", lambda error: errors.append(str(error.error)))
        yield context.new_page()
    assert [one for one in addresses if not one.startswith((nginx.url, "data:"))] == []
    assert errors == []


def test_the_console_works_under_the_prefix(page, expect, nginx):  # noqa: F811
    page.goto(nginx.url)
    enter_key(page, KEY)
    drop(page, "houses.csv", HOUSES_CSV)
    labelled(page, "Column to predict").select_option("price")
    expect(page.get_by_role("heading", name="price by size")).to_be_visible()
    follow(page, "Train a model")
    labelled(page, "Model name").fill("in-browser")
    press(page, "Train")
    follow(page, "Report")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text("browser")
    follow(page, "Try it")
    expect(page.get_by_text(f"curl -s '{nginx.url}/models/in-browser")).to_be_visible()
    follow(page, "API")
    expect(page.get_by_text("Train Model").first).to_be_visible()


def test_swagger_ui_calls_the_service_under_the_prefix(page, nginx):
    page.goto(f"{nginx.url}/docs")
    page.locator('[data-path="/health/ready"]').click()
    with page.expect_response(f"{nginx.url}/health/ready") as call:
        press(page, "Execute")
    assert call.value.json()["status"] == "ready"
