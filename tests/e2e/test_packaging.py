"""Installs Lineal outside the checkout. That downloads packages, so it runs on request."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from tests.e2e.harness import Deployment

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=ROOT / ".tools" / "bin") or "uv"

pytestmark = pytest.mark.skipif(
    not os.environ.get("LINEAL_TEST_PACKAGING"), reason="set LINEAL_TEST_PACKAGING=1 to run it"
)


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True, timeout=900)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_trains_and_predicts(tmp_path, source):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--compile-bytecode", "--python", tmp_path / "venv", source(tmp_path))
    # Many a project has packages of these names, and Lineal may be started in one.
    for package in ("app", "core"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('not Lineal')")

    with Deployment(tmp_path, program=tmp_path / "venv" / "bin" / "lineal") as deployment:
        api = deployment.serve().api
        api.train_houses("houses")
        assert api.value("houses", {"size": 600}) == approx(105.1747, abs=1e-4)
        assert api.get("/static/swagger/swagger-ui.css").status_code == 200
        assert api.get("/").status_code == api.get("/static/console/main.js").status_code == 200
