"""Runs the commands in the README and the guides against a real service.

Each page gets a new service, and a new folder with a copy of examples/. Its ```sh blocks run from
top to bottom in one shell, with the service's address in place of localhost:8000. A command that
fails, an HTTP error from curl, or a failed job in the output fails the test.

A comment on the line above a block changes that:

    <!-- fails -->              the block shows a refusal, and must fail
    <!-- not run: REASON -->    it installs or starts the service
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.harness import LINEAL, environment

ROOT = Path(__file__).parents[2]
GUIDES = ["guide", "data", "models", "auto", "trust", "effects", "intervals", "cli"]
GUIDES += ["after-release", "additive", "integrations", "exports", "tables"]
PAGES = ["README.md", *(f"docs/{name}.md" for name in GUIDES)]

BLOCK = re.compile(r"(?:<!-- ([^\n]*?) -->\s*)?```(?:sh|bash|shell)\n(.*?)```", re.DOTALL)
PRELUDE = 'set -euo pipefail\ncurl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'


def script_of(page):
    steps = []
    for remark, commands in BLOCK.findall(page):
        steps.append(f"echo; echo {shlex.quote('$ ' + commands)}")
        if remark == "fails":
            steps += ["set +e", f"(set -e\n{commands})", "status=$?", "set -e", "test $status != 0"]
        elif not remark.startswith("not run: "):
            steps.append(commands)
    return PRELUDE + "\n".join(steps)


def run(script, folder, **variables):
    return subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=environment({}) | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        timeout=900,
    )


@pytest.mark.skipif(
    not all(map(shutil.which, ["curl", "jq", "sqlite3"])), reason="needs curl, jq and sqlite3"
)
@pytest.mark.parametrize("page", PAGES)
def test_every_command_works(deployment, tmp_path, page):
    text = (ROOT / page).read_text()
    assert BLOCK.search(text)
    url, folder = deployment.serve().url, tmp_path / "reader"
    shutil.copytree(ROOT / "examples", folder / "examples")
    script = script_of(text).replace("localhost:8000", url.removeprefix("http://"))
    path = f"{LINEAL.parent}{os.pathsep}{os.environ['PATH']}"
    done = run(script, folder, LINEAL_URL=url, PATH=path, ORT_DISABLE_TELEMETRY="1")
    assert done.returncode == 0, done.stdout[-3000:]
    assert not re.search(r'"status": ?"failed"', done.stdout)


@pytest.mark.parametrize(
    ("page", "passes"),
    [
        ("```sh\nA=1\n```\n```sh\ntest $A = 1\n```", True),
        ("```sh\nfalse | cat\ntrue\n```", False),
        ("<!-- fails -->\n```sh\nfalse\ntrue\n```", True),
        ("<!-- fails -->\n```sh\ntrue\n```", False),
        ("<!-- not run: it installs -->\n```sh\nfalse\n```", True),
    ],
)
def test_the_convention_catches_what_it_should(tmp_path, page, passes):
    assert (run(script_of(page), tmp_path).returncode == 0) == passes


def test_the_python_manual_runs(deployment, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    command = shlex.join([sys.executable, "-c", "\n".join(blocks)])
    done = run(command, tmp_path, LINEAL_URL=deployment.serve().url)
    assert done.returncode == 0, done.stdout[-3000:]
    assert "unknown_column" in done.stdout and (tmp_path / "prices.xlsx").exists()
