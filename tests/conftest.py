import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, which are not in the repository since not all may be redistributed."""
    named = os.environ.get("LINEAL_TEST_DATA")
    if not named:
        pytest.skip("set LINEAL_TEST_DATA to the folder of the public data sets")
    if not Path(named).is_dir():
        pytest.fail(f"LINEAL_TEST_DATA is {named}, which is not a folder", pytrace=False)
    return Path(named).resolve()
