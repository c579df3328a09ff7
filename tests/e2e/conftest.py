import secrets

import pytest

pytest.register_assert_rewrite("tests.e2e.harness", "tests.e2e.traffic")

from tests.e2e.harness import Deployment  # noqa: E402


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `lineal serve` with default settings, shared by the tests that do it no harm."""
    with Deployment(tmp_path_factory.mktemp("server")) as deployment:
        yield deployment.serve()


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture
def deployment(tmp_path):
    """An empty deployment, for a test that starts or kills processes of its own."""
    with Deployment(tmp_path, warm=True) as deployment:
        yield deployment


@pytest.fixture
def name():
    """A model name that no other test uses."""
    return f"model-{secrets.token_hex(4)}"
