"""Retries, keys and progress, against a stand-in on loopback that answers as it is told."""

import io
import json
import socket
import sys
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import lineal
from lineal import connection, progress
from tests.e2e.harness import eventually

HANG_UP = None
DATASET = (201, {"id": "ds_1", "name": "a", "rows": 1, "columns": [], "warnings": []}, {})
PREDICTED = (200, {"predictions": [{"value": 1.0}]}, {})
ROWS = [{"x": 1}]


def refusal(status, code, **headers):
    return status, {"code": code, "detail": "Not now."}, headers


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        while self.headers["transfer-encoding"] and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        if self.headers["transfer-encoding"]:
            self.rfile.readline()
        self.server.seen.append(SimpleNamespace(headers=self.headers, body=body, path=self.path))
        if planned := self.server.plan.pop(0):
            status, content, headers = planned
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    """`plan` holds its answers, `seen` its requests, and `pauses` the client's sleeps."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.plan, server.seen, server.pauses = [], [], []
        clock = SimpleNamespace(sleep=server.pauses.append, time=time.time)
        monkeypatch.setattr(connection, "time", clock)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with lineal.Client(f"127.0.0.1:{server.server_port}", key="s3cret") as server.client:
            server.model = lineal.Model(server.client.http, "m@latest")
            yield server
        server.shutdown()


def test_an_upload_is_repeated_whole_under_one_key(service, tmp_path):
    (tmp_path / "a.csv").write_text("x\n1\n")
    service.plan += [
        HANG_UP,
        refusal(503, "storage_unavailable", Retry_After="7"),
        DATASET,
        DATASET,
    ]
    assert service.client.upload(tmp_path / "a.csv").id == "ds_1"
    service.client.upload(tmp_path / "a.csv")
    *tries, other = [each.headers["idempotency-key"] for each in service.seen]
    assert tries == [tries[0]] * 3 and other not in tries
    assert {each.body for each in service.seen} == {b"x\n1\n"}
    assert service.pauses == [0.25, 7]


@pytest.mark.parametrize(
    ("answer", "tries"),
    [
        (refusal(503, "database_unavailable"), 4),
        ((502, "Bad gateway", {}), 4),
        (refusal(429, "queue_full", Retry_After="3600"), 1),
        (refusal(429, "queue_full", Retry_After="Fri, 01 Jan 2100 00:00:00 GMT"), 1),
        (refusal(500, "internal_error"), 1),
        (refusal(422, "invalid_request"), 1),
    ],
)
def test_retries_are_bounded(service, answer, tries):
    service.plan += [answer] * 9
    with pytest.raises(lineal.LinealError) as failed:
        service.client.models()
    assert (len(service.seen), failed.value.status) == (tries, answer[0])


@pytest.mark.parametrize("answer", [HANG_UP, (504, "Timed out", {})])
@pytest.mark.parametrize(
    "act",
    [
        lambda service: service.model.revise(0.3),
        lambda service: service.model.delete(),
        lambda service: service.model.predict(ROWS),
        lambda service: service.model.log.to_dataset(),
        lambda service: service.client.import_model("m", b"{}"),
    ],
)
def test_what_may_have_been_done_is_not_done_again(service, act, answer):
    service.plan += [answer] * 9
    with pytest.raises(lineal.LinealError):
        act(service)
    assert len(service.seen) == 1


def test_what_was_turned_away_is_sent_again(service):
    service.plan += [refusal(503, "overloaded"), (201, {"version": 2}, {})]
    assert service.model.revise(0.3).version == 2
    service.plan += [refusal(503, "storage_unavailable"), PREDICTED]
    assert service.model.predict(ROWS) == [{"value": 1.0}]


def test_rows_over_a_lowered_limit_for_json_go_as_a_file(service):
    headers = {"Lineal_Rows": "1", "Lineal_Warnings": "[]"}
    service.plan += [refusal(413, "too_many_rows"), (*PREDICTED[:2], headers)]
    assert service.model.predict(ROWS) == [{"value": 1.0}]
    assert service.seen[1].headers["content-type"] == "application/octet-stream"


def test_a_wait_outlasts_a_restart(service):
    running = {"id": "job_1", "model": "m", "status": "running"}
    done = running | {"status": "succeeded", "version": 2, "progress": {"stage": "", "fraction": 1}}
    service.plan += [HANG_UP] * 8 + [(200, done, {}), (200, {"warnings": []}, {})]
    assert lineal.Job(service.client.http, running).wait() == "m@2"


def test_a_list_is_read_to_its_last_page(service):
    service.plan += [
        (200, {"items": [at], "next": after}, {}) for at, after in enumerate(["a b", None])
    ]
    assert service.client.models() == [0, 1]
    assert service.seen[1].path.endswith("cursor=a+b")


def test_no_secret_is_shown(service):
    service.plan.append(refusal(401, "unauthorized"))
    key, shown = "s3cret", repr(service.client)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://me:{key}@127.0.0.1:{closed.getsockname()[1]}"
    for act, code in [
        (service.client.models, "unauthorized"),
        (lambda: lineal.Client(url, key).models(), "unreachable"),
        (lambda: lineal.Client(url, f"{key}\n{key}"), "invalid_key"),
        (lambda: lineal.Client(f"{url}:x", key), "invalid_url"),
    ]:
        with pytest.raises(lineal.LinealError) as failed:
            act()
        assert failed.value.code == code
        shown += "".join(traceback.format_exception(failed.value))
    assert service.seen[0].headers["authorization"] == f"Bearer {key}"
    assert key not in shown + repr(lineal.Client(url, key))


def test_progress_shows_on_a_terminal_and_in_a_notebook_only(monkeypatch):
    monkeypatch.setattr(progress, "_DELAY", 0)
    monkeypatch.setattr(progress, "_TICK", 0.01)
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    monkeypatch.setenv("TERM", "xterm")

    def work(until):
        with progress.progress("Queued") as report:
            report("Fitting <b>", 0.4)
            eventually(until, 10)

    work(lambda: time.sleep(0.05) or True)
    assert stream.getvalue() == ""
    stream.isatty = lambda: True
    work(lambda: "40% Fitting <b>" in stream.getvalue())

    cell = []
    handle = SimpleNamespace(update=cell.append)
    display = SimpleNamespace(HTML=str, display=lambda *_, **__: handle)
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1), display=display)
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    work(lambda: '<progress value="0.4"></progress> Fitting &lt;b&gt;' in "".join(cell))
    assert cell[-1] == ""
