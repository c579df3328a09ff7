"""What each release stored opens, whole, and predicts the same. These folders never change."""

import json
import shutil

import pytest

from tests.e2e.harness import Deployment, ok
from tests.stored.record import RELEASES, observe


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [nearly(item) for item in value]
    return pytest.approx(value, rel=1e-12) if isinstance(value, float) else value


@pytest.mark.parametrize(
    "release", sorted(path.parent.name for path in RELEASES.glob("*/seen.json"))
)
def test_a_stored_release_opens(release, tmp_path):
    folder = RELEASES / release
    seen = json.loads((folder / "seen.json").read_text())
    shutil.copytree(folder / "data", tmp_path / "data")
    with Deployment(tmp_path) as deployment:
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
