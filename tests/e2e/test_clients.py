"""Other people's clients, from tests/clients. Each test skips unless `make clients` has run."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.e2e.harness import ok
from tests.e2e.homes import FRAME, MODELS, expected, train_homes
from tests.rounding import up_to_rounding

CLIENTS = Path(__file__).parents[1] / "clients"


def installed(path):
    if not (CLIENTS / path).exists() and not os.environ.get("LINEAL_TEST_CLIENTS"):
        pytest.skip("needs `make clients`")
    return CLIENTS / path


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("target", MODELS)
def test_tritonclient_and_kserve_get_what_predict_gives(server, api, tmp_path, target):
    python, model = installed(".venv/bin/python"), train_homes(api)[target]
    columns = json.dumps(FRAME.to_dict(as_series=False))
    printed = run(tmp_path, python, CLIENTS / "inference_clients.py", server.url, model, columns)
    found, predictions = json.loads(printed), expected(api, model)
    wanted = {"healthy": [True] * 3, "absent_is_ready": False}
    wanted["value"] = [each["value"] for each in predictions]
    if target != "price":
        wanted["probabilities"] = [list(each["probabilities"].values()) for each in predictions]
    assert found["answers"] == [up_to_rounding(wanted)] * 3
    assert found["server"]["name"] == "lineal"
    assert "'size': it is absent" in found["refusal"]


def test_a_generated_typescript_client_compiles(api, tmp_path):
    modules = installed("node_modules")
    (tmp_path / "node_modules").symlink_to(modules)
    (tmp_path / "openapi.json").write_text(json.dumps(ok(api.get("/openapi.json"))))
    for name in ("package.json", "usage.ts"):
        shutil.copy(CLIENTS / name, tmp_path)
    generate = ("openapi.json", "--output", "lineal.ts", "--default-non-nullable", "false")
    run(tmp_path, modules / ".bin/openapi-typescript", *generate)
    run(tmp_path, modules / ".bin/tsc", "--noEmit", "--strict", "--module", "nodenext", "usage.ts")


def test_schemathesis_finds_no_fault(deployment, tmp_path):
    schemathesis, server = installed(".venv/bin/schemathesis"), deployment.serve()
    train_homes(server.api)
    job = server.api.train_houses("houses")
    settings = (CLIENTS / "schemathesis.toml").read_text()
    settings = settings.replace("$DATASET", job["dataset"]).replace("$JOB", job["id"])
    (tmp_path / "schemathesis.toml").write_text(settings)
    # Deletions come last, or the other routes would have nothing left to answer about.
    for selection in ("--exclude-method", "--include-method"):
        run(tmp_path, schemathesis, "run", f"{server.url}/openapi.json", selection, "DELETE")
    assert not server.logged("request failed")
