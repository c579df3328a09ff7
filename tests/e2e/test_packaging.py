"""Installs Lineal outside the checkout. That downloads packages, so it runs on request."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from tests.e2e.harness import Deployment, environment

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=ROOT / ".tools" / "bin") or "uv"

pytestmark = pytest.mark.skipif(
    not os.environ.get("LINEAL_TEST_PACKAGING"), reason="set LINEAL_TEST_PACKAGING=1 to run it"
)


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True, timeout=900)


def run(program, *arguments, **variables):
    command, variables = [program, *arguments], environment(variables)
    done = subprocess.run(
        command, cwd=ROOT, env=variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_trains_and_predicts(tmp_path, source):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--compile-bytecode", "--python", tmp_path / "venv", source(tmp_path))
    assert not [*tmp_path.glob("venv/lib/*/site-packages/lineal_client*")]
    # It writes the same command, which must still find the service.
    uv("pip", "install", "--python", tmp_path / "venv", ROOT / "client")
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


@pytest.mark.parametrize(
    ("library", "source"),
    [("pandas", ROOT / "client"), ("polars", f"{git_url(None)}#subdirectory=client")],
    ids=["pandas", "polars"],
)
def test_the_readmes_lines_need_only_the_client(server, tmp_path, library, source):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--compile-bytecode", "--python", venv, source)
    (packages,) = venv.glob("lib/*/site-packages")
    assert sum(file.stat().st_size for file in packages.rglob("*")) < 30e6
    assert (packages / "lineal" / "py.typed").exists()
    assert run(venv / "bin" / "lineal", "query", "SELECT 1 AS a", url=server.url) == "a\n1\n"

    uv("pip", "install", "--python", venv, library)
    assert not (packages / "pyarrow").exists()
    lines = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    check = f"""
assert isinstance(prices, pd.DataFrame) and pd.__name__ == "{library}"
print(sum(abs(prices["value"] / houses["price"] - 1)) / len(houses))
"""
    program = lines.replace("import pandas", f"import {library}") + check
    *shown, error = run(venv / "bin" / "python", "-I", "-c", program, url=server.url).splitlines()
    assert "'verdict': 'pass'" in shown[0] and float(error) < 0.06
