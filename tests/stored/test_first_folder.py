"""The small data folder of 0.1.0 opens, predicts the same and takes new versions."""

import json
import shutil
from pathlib import Path

import pytest

from tests.e2e.harness import Deployment, ok


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [nearly(item) for item in value]
    return pytest.approx(value, rel=1e-12) if isinstance(value, float) else value


def observe(api):
    """What a client can see of everything that is stored."""
    [dataset] = ok(api.get("/datasets"))["items"]
    rows = ok(api.get(f"/datasets/{dataset['id']}/rows", params={"limit": 12}))["items"]
    asked = [*rows, rows[0] | {"area": "West", "size": "99,5", "day": "04/03/2024"}]
    seen = {
        "rows": rows,
        "sha256": dataset["sha256"],
        "jobs": sorted(job["status"] for job in ok(api.get("/jobs"))["items"]),
    }
    for ref in ["linear", "ridge", "logistic", "bayes", "auto", "ridge@latest", "ridge@canary"]:
        answer = api.predict(ref, *asked)
        checks = ok(api.get(f"/models/{ref}/diagnostics"))["checks"]
        validation = ok(api.get(f"/models/{ref}/metrics"))["validation"]
        seen[ref] = {
            "version": answer["version"],
            "predictions": [
                [p["value"], *p.get("probabilities", {}).values()] for p in answer["predictions"]
            ],
            "validation": validation.get("rmse") or validation["log_loss"],
            "verdicts": [check["verdict"] for check in checks],
        }
    return seen


def test_a_stored_release_opens(tmp_path):
    folder = Path(__file__).with_name("0.1.0")
    seen = json.loads((folder / "seen.json").read_text())
    shutil.copytree(folder / "data", tmp_path / "data")
    with Deployment(tmp_path, warm=True) as deployment:
        deployment.settings = {"data_dir": tmp_path / "data"}
        api = deployment.serve().api
        assert observe(api) == nearly(seen)
        assert api.get("/models/logistic/report").status_code == 200

        ok(api.post("/models/imported/import", content=(folder / "linear.json").read_bytes()), 201)
        assert [api.value("imported", seen["rows"][0])] == nearly(seen["linear"]["predictions"][0])
        [dataset] = ok(api.get("/datasets"))["items"]
        assert (
            api.train("ridge", dataset=dataset["id"], type="ridge", target="price")["version"] == 3
        )
