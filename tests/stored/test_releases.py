"""What each release stored opens, whole, and answers the same. These folders never change."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.e2e.harness import PATIENCE, Deployment, ok

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/recorded.json.gz"))


def assert_holds(answer, recorded, where):
    """A later release may add fields, and an odds ratio where there was none."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            if value is not None or key != "odds_ratio":
                assert_holds(answer[key], value, f"{where} {key}")
    elif isinstance(recorded, list):
        assert len(answer) == len(recorded), where
        for place, value in enumerate(recorded):
            assert_holds(answer[place], value, f"{where} {place}")
    elif isinstance(recorded, float):
        assert answer == pytest.approx(recorded, rel=1e-12, abs=1e-12), where
    else:
        assert answer == recorded, where


def with_one_auc(answer):
    """Of many classes, a reason quoted another average of the AUCs than `roc_auc` beside it."""
    if len((answer.get("validation") or {}).get("per_class", ())) <= 2:
        return answer
    seen, unseen = (answer[rows]["roc_auc"] for rows in ("train", "validation"))
    reason = re.sub(
        r"AUC \S+ and [\d.]+", f"AUC {seen:.2f} and {unseen:.2f}", answer["fit"]["reason"]
    )
    return answer | {"fit": answer["fit"] | {"reason": reason}}


def replay(api, calls):
    assert calls
    for call in calls:
        answer = ok(api.request(call["method"], call["path"], json=call["body"]))
        assert_holds(answer, with_one_auc(call["answer"]), call["path"])


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture(scope="module")
def recorded(folder):
    return json.loads(gzip.decompress((folder / "recorded.json.gz").read_bytes()))


@pytest.fixture(scope="module")
def api(folder, tmp_path_factory):
    """On the restored backup."""
    with Deployment(tmp_path_factory.mktemp("stored")) as deployment:
        status, log = deployment.run("restore", folder / "data")
        assert status == 0, log
        yield deployment.serve().api


def test_everything_answers_as_it_did(api, recorded):
    replay(api, recorded["calls"])


def test_a_queued_job_runs(api, recorded):
    assert recorded["queued"]["status"] == "queued"
    assert api.job(recorded["queued"], wait=PATIENCE)["status"] == "succeeded"
    assert ok(api.get("/models/queued"))["settings"]["lambda"] == 0.1


def test_the_folder_is_served_in_place_with_its_own_queue(folder, recorded, tmp_path):
    """A restore makes the queue anew. An upgrade keeps the one that the release wrote."""
    shutil.copytree(folder / "data", tmp_path / "data")
    with Deployment(tmp_path, services={}, warm=True) as deployment:
        api = deployment.serve().api
        assert api.job(recorded["queued"], wait=PATIENCE)["status"] == "succeeded"
        replay(api, [call for call in recorded["calls"] if "rows" in (call["body"] or ())])


def test_the_exports_are_imported(api, recorded):
    """An import also renders the model's report, or is refused."""
    for name, export in recorded["exports"].items():
        ok(api.post(f"/models/{name}-copy/import", content=export), 201)
        own = [call for call in recorded["calls"] if f"/models/{name}/predict" in call["path"]]
        copied = [
            call
            | {
                "path": call["path"].replace(name, f"{name}-copy", 1),
                "answer": call["answer"] | {"model": f"{name}-copy"},
            }
            for call in own
            if "rows" in call["body"]
        ]
        replay(api, copied)
