"""An exception in a diagnostic check spares the caller's model, and fails the suite."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from core.audit import checklist
from tests.core.helpers import fit, outputs
from tests.diagnostic_guard import GUARD
from tests.e2e.harness import Deployment, ok

LINE = {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]}

PLANT = """
from core.audit import checklist

checklist.scale = lambda context: 1 / 0
"""

SUITE = f"""
import functools

import pytest

from tests.core.helpers import fit
{PLANT}
def train():
    return fit({LINE}, "linear")

cached = functools.cache(train)

@pytest.fixture(scope="module")
def trained_before():
    return train()

@pytest.fixture(scope="session")
def trained_after():
    yield
    train()

def test_in_the_test(): train()
def test_in_a_cache(): cached()
def test_in_a_module_fixture(trained_before): pass
def test_that_trains_nothing(): pass
def test_at_the_end_of_the_session(trained_after): pass
"""


def test_in_this_process(monkeypatch):
    monkeypatch.setattr(checklist, "scale", lambda context: 1 / 0)
    model = fit(LINE, "linear")

    assert outputs(model, [{"x": 10}]) == pytest.approx([21])
    (check,) = (check for check in model.audit.diagnostics.checks if check.name == "scale")
    assert (check.verdict, check.finding) == ("not_applicable", checklist.NOT_COMPUTED)
    (failure,) = GUARD.take_failures()
    assert "ZeroDivisionError" in failure


@pytest.mark.parametrize("trainer", ["serve", "worker"])
def test_in_a_real_process(tmp_path, trainer):
    (tmp_path / "sitecustomize.py").write_text(PLANT)
    with Deployment(tmp_path, services={"PYTHONPATH": str(tmp_path)}) as deployment:
        api = deployment.serve(*["--no-worker"] if trainer == "worker" else []).api
        if trainer == "worker":
            deployment.worker()
        api.train_houses("houses")

        assert api.value("houses", {"size": 600}) == pytest.approx(105.1747, abs=1e-4)
        checks = ok(api.get("/models/houses/diagnostics"))["checks"]
    (check,) = (check for check in checks if check["name"] == "scale")
    assert (check["verdict"], check["finding"]) == ("not_applicable", checklist.NOT_COMPUTED)
    (failure,) = GUARD.take_failures()
    assert failure.startswith(str(tmp_path / trainer)) and "ZeroDivisionError" in failure


def test_the_suite_fails_wherever_the_model_was_trained(tmp_path):
    (tmp_path / "test_planted.py").write_text(SUITE)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-rE", "--color=no"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == pytest.ExitCode.TESTS_FAILED, done.stdout + done.stderr
    errors = re.findall(r"^ERROR test_planted.py::(\w+)", done.stdout, re.MULTILINE)
    assert errors == [
        "test_in_the_test",
        "test_in_a_cache",
        "test_in_a_module_fixture",
        "test_at_the_end_of_the_session",
    ]
    assert "5 passed, 4 errors" in done.stdout and "ZeroDivisionError" in done.stdout
