"""python -m tests.stored.record: stores what this release writes, for every later one to open."""

import json
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np

from tests.e2e.harness import LINEAL, Deployment, environment, ok

RELEASES = Path(__file__).parent
SHAPED = {"size": {"degree": 2}, "took": {"knots": 1}, "price": {"transform": "log"}}
MODELS = {
    "linear": {
        "type": "linear",
        "target": "price",
        "features": ["size", "area", "took"],
        "columns": SHAPED,
    },
    "ridge": {
        "type": "ridge",
        "target": "price",
        "interactions": [["size", "area"], ["area", "new"], ["size", "took"]],
    },
    "logistic": {
        "type": "logistic",
        "target": "new",
        "threshold": {"beta": 2},
        "exclude": ["note"],
    },
    "bayes": {"type": "naive_bayes", "target": "area"},
    "auto": {"type": "auto", "target": "price", "features": ["size", "area"]},
}


def table():
    """Every column type, written the European way."""
    random, lines = np.random.default_rng(0), ["id;size;area;new;day;at;took;extras;note;price"]
    words = ["bright", "quiet", "small", "garden", "view", "old", "near", "park", "and", "with"]
    for n in range(1, 61):
        size, area = random.uniform(40, 200), random.choice(["North", "South", "Süd-Ost"])
        extras = ", ".join(
            random.choice(["lift", "cellar", "garage", "pool"], n % 3 + 1, replace=False)
        )
        cells = [n, f"{size:.1f}".replace(".", ",") if n % 11 else "", area, n % 3 == 0]
        cells += [
            f"{n % 28 + 1:02}/{n % 3 + 1:02}/2024",
            f"{8 + n % 4:02}:30",
            f"{n % 5 + 1}h {n % 4 * 15}m",
        ]
        cells += [
            extras,
            " ".join(random.choice(words, 6)),
            round(3 * size + random.normal(90, 20)),
        ]
        lines.append(";".join(map(str, cells)))
    return "\n".join(lines).encode()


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
    for ref in [*MODELS, "ridge@latest", "ridge@canary"]:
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


def record(folder):
    with tempfile.TemporaryDirectory() as scratch, Deployment(Path(scratch)) as deployment:
        api = deployment.serve().api
        dataset = api.upload(table())["id"]
        for name, settings in MODELS.items():
            api.train(name, dataset=dataset, **settings)
        api.train("ridge", dataset=dataset, type="lasso", target="price", features=["size"])
        ok(api.put("/models/ridge/aliases/canary", json={"version": 2}))
        folder.mkdir()
        subprocess.run(
            [LINEAL, "backup", folder / "data"], env=environment(deployment.settings), check=True
        )
        (folder / "seen.json").write_text(json.dumps(observe(api)) + "\n")
        (folder / "linear.json").write_bytes(api.get("/models/linear/export?format=json").content)


if __name__ == "__main__":
    record(RELEASES / version("lineal"))
