import logging
import os
from pathlib import Path

import pytest

from app.processes.loading import loading
from tests.diagnostic_guard import GUARD


def pytest_configure():
    # Not on the root logger, whose handlers `app.logs.configure` replaces.
    logging.getLogger("core").addHandler(GUARD)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with loading():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    """A hook, since it must run after the fixtures of every scope have ended."""
    try:
        return (yield)
    finally:
        if failures := GUARD.take_failures():
            pytest.fail("\n\n".join(["A diagnostic check raised:", *failures]), pytrace=False)


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, which are not in the repository since not all may be redistributed."""
    named = os.environ.get("LINEAL_TEST_DATA")
    if not named:
        pytest.skip("set LINEAL_TEST_DATA to the folder of the public data sets")
    if not Path(named).is_dir():
        pytest.fail(f"LINEAL_TEST_DATA is {named}, which is not a folder", pytrace=False)
    return Path(named).resolve()
