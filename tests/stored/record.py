"""python -m tests.stored.record FOLDER: stores what this release writes, for later ones to open.

FOLDER gets `data`, a backup, and `recorded.json.gz`: the JSON exports and what a client was told.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from tests.e2e.harness import Deployment, ok
from tests.stored.tables import MODELS, QUEUED, table

ODD_CELLS = [
    {"area": "West", "stops": "5 stops", "code": 99, "extras": "moat", "note": "unheard of"},
    {"size": "999,5", "age": -200, "day": "04/11/2031", "seen": "2024-07-01T23:30:00-07:00"},
    {"seen": "2024-03-25T08:15:00+02:00", "area": " SÜD-OST", "new": "TRUE", "took": "1:30"},
]


def asked(api, method, path, body=None):
    answer = ok(api.request(method, path, json=body))
    return {"method": method, "path": path, "body": body, "answer": answer}


def calls_on_model(api, ref, rows, newer):
    calls = [
        asked(api, "GET", f"/models/{ref}"),
        asked(api, "GET", f"/models/{ref}/metrics"),
        asked(api, "GET", f"/models/{ref}/diagnostics"),
        asked(api, "POST", f"/models/{ref}/predict", {"rows": rows}),
        asked(api, "POST", f"/models/{ref}/predict?explain=true", {"rows": rows}),
        asked(api, "POST", f"/models/{ref}/predict", {"dataset": newer}),
        asked(api, "POST", f"/models/{ref}/evaluate", {"dataset": newer}),
        asked(api, "POST", f"/models/{ref}/drift", {"dataset": newer}),
    ]
    if calls[0]["answer"]["type"] == "linear":
        calls += [asked(api, "POST", f"/models/{ref}/predict?interval=0.9", {"rows": rows})]
    return calls


def record(folder):
    with tempfile.TemporaryDirectory() as scratch, Deployment(Path(scratch)) as deployment:
        server = deployment.serve()
        dataset, newer = (server.api.upload(one)["id"] for one in (table(0), table(1, rows=60)))
        for name, settings in MODELS.items():
            server.api.train(name, dataset=dataset, **settings)
        server.api.train("ridge", dataset=dataset, type="lasso", target="price", features=["size"])
        ok(server.api.put("/models/ridge/aliases/canary", json={"version": 2}))
        server.stop()

        api = deployment.serve("--no-worker").api
        calls = [asked(api, "GET", f"/datasets/{dataset}{path}") for path in ("", "/rows")]
        calls += [asked(api, "GET", "/models/ridge/versions")]
        rows = calls[1]["answer"]["items"][8:13]
        rows += [dict.fromkeys(rows[0]), *(rows[0] | cells for cells in ODD_CELLS)]
        for ref in [*MODELS, "ridge@canary"]:
            calls += calls_on_model(api, ref, rows, newer)
        recorded = {
            "calls": calls,
            "exports": {name: api.get(f"/models/{name}/export").text for name in MODELS},
            "queued": api.submit("queued", dataset=dataset, **QUEUED),
        }
        status, log = deployment.run("backup", folder.resolve() / "data")
        assert status == 0, log
    (folder / "recorded.json.gz").write_bytes(gzip.compress(json.dumps(recorded).encode()))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
