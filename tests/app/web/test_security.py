import pytest

from app.errors import ForbiddenError, UnauthorizedError
from app.settings import Config
from app.web.security import Guard

OPEN = Guard(Config(api_keys=[], predict_keys=[]))
LOCKED = Guard(Config(api_keys=["both"], predict_keys=["small", "both"]))


def verdict(guard, method="POST", path="/datasets", **headers):
    encoded = {name.replace("_", "-").encode(): value.encode() for name, value in headers.items()}
    try:
        guard.check(method, path, encoded)
    except (ForbiddenError, UnauthorizedError) as error:
        return error.code
    return "allowed"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:80", "127.0.0.1:8000", "[::1]:8000"])
def test_loopback_hosts_pass(host):
    assert verdict(OPEN, host=host) == "allowed"


@pytest.mark.parametrize(
    "host", ["", "localhost.example", "127.0.0.1.example", "localhost@a.example", "192.0.2.1", "é"]
)
def test_other_hosts_do_not(host):
    assert verdict(OPEN, "GET", host=host) == "foreign_host"


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "null"},
        {"origin": "http://localhost:3000"},
        {"sec_fetch_site": "cross-site"},
        {"sec_fetch_site": "same-site"},
    ],
)
def test_other_pages_may_link_but_not_write(headers):
    assert verdict(OPEN, "GET", host="localhost:8000", **headers) == "allowed"
    assert verdict(OPEN, "POST", host="localhost:8000", **headers) == "cross_site"


@pytest.mark.parametrize(
    ("authorization", "path", "expected"),
    [
        ("bearer both", "/datasets", "allowed"),
        ("Bearer small", "/models/a@2/predict", "allowed"),
        ("Bearer small", "/models/a/aliases/predict", "forbidden"),
        ("Bearer small", "/models/predict", "forbidden"),
        ("Basic both", "/datasets", "unauthorized"),
        ("Bearer ", "/datasets", "unauthorized"),
        ("Bearer wrong", "/health/live", "allowed"),
    ],
)
def test_keys(authorization, path, expected):
    assert verdict(LOCKED, path=path, authorization=authorization) == expected
