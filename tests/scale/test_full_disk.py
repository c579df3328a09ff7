import errno
import subprocess

import pytest
from pytest import approx

from tests.e2e.harness import HOUSES, Deployment, eventually, ok, problem
from tests.e2e.tables import noisy_line


@pytest.fixture
def disk(tmp_path, request):
    folder = tmp_path / getattr(request, "param", "data")
    folder.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_is_named_and_harms_nothing(disk):
    with Deployment(disk.parent, services={}) as deployment:
        api = deployment.serve().api
        dataset = api.train_houses("houses")["dataset"]
        request = {"type": "linear", "target": "price"}
        # Too large to receive, and to convert once received.
        for rows in (700_000, 400_000):
            problem(api.post("/datasets", content=noisy_line(rows)), 507, "storage_full")
        assert len(list((disk / "files" / "datasets").iterdir())) == 1

        with pytest.raises(OSError) as raised:
            (disk / "filler").write_bytes(bytes(16 << 20))
        assert raised.value.errno == errno.ENOSPC
        inline = request | {"rows": HOUSES}
        problem(api.post("/models/houses/train", json=inline), 507, "storage_full")
        # SQLite goes on for as long as its log has room left over.
        alias, first = "/models/houses/aliases/staging", {"version": 1}
        refusals = (r for _ in range(2000) if (r := api.put(alias, json=first)).is_error)
        problem(next(refusals), 507, "storage_full")
        assert api.value("houses", {"size": 600}) == approx(105.1747, abs=1e-4)
        assert len(ok(api.get(f"/datasets/{dataset}/rows"))["items"]) == 3

        (disk / "filler").unlink()
        eventually(lambda: ok(api.get("/health/ready"))["workers"])
        assert api.train("houses", **request, dataset=dataset)["version"] == 2


@pytest.mark.parametrize("disk", ["data/files"], indirect=True)
def test_a_table_too_large_for_a_store_on_its_own_disk_leaves_nothing(disk, tmp_path):
    with Deployment(tmp_path, services={}) as deployment:
        api = deployment.serve().api
        problem(api.post("/datasets", content=noisy_line(700_000)), 507, "storage_full")
        assert not list((disk / "datasets").iterdir())
        dataset = api.upload(noisy_line(200_000))["id"]
        assert len(ok(api.get(f"/datasets/{dataset}/rows?limit=3"))["items"]) == 3
