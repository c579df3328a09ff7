"""The less usual ways of speaking HTTP/1.1: HEAD, 100-continue, keep-alive and pipelining."""

import json
import socket
from http.client import HTTPResponse

import pytest
from pytest import approx

from tests.e2e.harness import PATIENCE

BODY = b'{"rows": [{"size": 600}]}'


@pytest.fixture
def connection(api):
    with socket.create_connection(("127.0.0.1", api.base_url.port), PATIENCE) as connection:
        yield connection


@pytest.fixture
def head(api, name):
    """Of a prediction, without the empty line that ends it."""
    api.train_houses(name)
    start = f"POST /models/{name}/predict HTTP/1.1\r\nHost: localhost\r\n"
    return f"{start}Content-Length: {len(BODY)}\r\n".encode()


def test_an_answer_with_no_body_is_sent(api):
    whole = api.get("/static/swagger/swagger-ui.css")
    answer = api.head("/static/swagger/swagger-ui.css")
    assert (answer.status_code, answer.content) == (200, b"")
    assert answer.headers["content-length"] == str(len(whole.content))


def test_a_caller_that_waits_for_leave_to_send_gets_it(connection, head):
    connection.sendall(head + b"Expect: 100-continue\r\n\r\n")
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(BODY)
    answer = HTTPResponse(connection)
    answer.begin()
    assert json.load(answer)["predictions"] == [{"value": approx(105.1747, abs=1e-4)}]


def test_a_connection_is_kept_alive(connection, head):
    for _ in range(2):
        connection.sendall(head + b"\r\n" + BODY)
        answer = HTTPResponse(connection)
        answer.begin()
        assert answer.headers["content-type"] == "application/json"
        assert json.load(answer)["predictions"] == [{"value": approx(105.1747, abs=1e-4)}]


def test_requests_sent_together_are_answered_in_order_before_closing(connection, head):
    first = head + b"X-Request-Id: first\r\n\r\n" + BODY
    last = head + b"X-Request-Id: last\r\nConnection: close\r\n\r\n" + BODY
    connection.sendall(first + last)
    _, *answers = connection.makefile("rb").read().split(b"HTTP/1.1 200 OK\r\n")
    for request_id, answer in zip([b"first", b"last"], answers, strict=True):
        headers, body = answer.split(b"\r\n\r\n")
        assert b"x-request-id: " + request_id in headers
        assert json.loads(body)["predictions"] == [{"value": approx(105.1747, abs=1e-4)}]
