import os

import pytest

pytest.register_assert_rewrite("tests.e2e.harness", "tests.e2e.traffic")

from tests.e2e.harness import Deployment  # noqa: E402
from tests.scale.services import Postgres, Seaweed  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def _on_request():
    if not os.environ.get("LINEAL_TEST_SCALE"):
        pytest.skip("needs PostgreSQL and SeaweedFS: run `make test-scale`")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as service:
        yield service


@pytest.fixture(scope="session")
def seaweed():
    with Seaweed() as service:
        yield service


@pytest.fixture
def deployment(tmp_path, postgres, seaweed):
    """An empty deployment on services that a test may stop, if it starts them again."""
    with Deployment(tmp_path, services=postgres.variables | seaweed.variables) as deployment:
        try:
            yield deployment
        finally:
            for service in (postgres, seaweed):
                if service.popen.poll() is not None:
                    service.start()
