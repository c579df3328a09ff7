import json
import subprocess
from pathlib import Path

import pytest

from app.database import Database
from app.state.catalog import Catalog
from tests.e2e.harness import LINEAL, PATIENCE, environment, ok

HOUSES_CSV = Path(__file__).parents[2] / "examples" / "houses.csv"
LEAKY = [{"x": i % 11, "price": (y := i % 11 * 3 + i * 7 % 5), "copy": 2 * y} for i in range(100)]
UNFINISHED = ["--type", "linear", "--set", "solver=batch", "--set", "max_epochs=8"]


@pytest.mark.parametrize(
    ("file", "options", "fault"),
    [("leak.json", ["--type", "ridge"], "failed check"), (HOUSES_CSV, UNFINISHED, "unfinished")],
    ids=["leak", "unfinished"],
)
def test_the_api_the_list_the_report_and_the_command_line_agree(
    server, api, name, tmp_path, file, options, fault
):
    def lineal(*arguments):
        variables = environment({"url": server.url})
        return subprocess.check_output(
            [LINEAL, *arguments], cwd=tmp_path, env=variables, text=True, timeout=PATIENCE
        )

    (tmp_path / "leak.json").write_text(json.dumps(LEAKY))
    printed = lineal("train", file, "--target", "price", "--name", name, *options)

    standing = ok(api.get(f"/models/{name}"))["standing"]
    assert standing["verdict"] == "fail" and fault in standing["reason"]
    assert f"Verdict: fail. {standing['reason']}." in printed
    report = api.get(f"/models/{name}/report").text
    assert 'class="verdict fail"' in report and standing["reason"] in report
    (item,) = ok(api.get(f"/models/{name}/versions"))["items"]
    assert item["standing"] == standing

    metrics = ok(api.get(f"/models/{name}/metrics"))
    assert item["headline"] == metrics["headline"]
    r2, (low, high) = metrics["validation"]["r2"], item["headline"]["interval"]
    figure = f"r2 {r2:.3f} (95%: {low:.3f} to {high:.3f})"
    assert f"Held out: {figure}, on 5 folds." in printed
    assert f"95% interval {low:.3f} to {high:.3f}" in report
    assert f"fail {figure}" in " ".join(lineal("models", name).split())


def test_the_list_opens_a_file_once_and_outlives_a_damaged_one(deployment):
    api = deployment.serve().api
    catalog = Catalog(Database(deployment.config))

    def listed():
        items = ok(api.get("/models/houses/versions"))["items"]
        assert [item["headline"] for item in items] == [None, None]  # Too few rows to hold out.
        return [item["standing"] and item["standing"]["verdict"] for item in items]

    api.train_houses("houses"), api.train_houses("houses")
    first, second = (catalog.resolve(f"houses@{number}").file.key for number in (1, 2))
    content = deployment.storage.get(first)
    deployment.storage.put(first, b"junk")
    assert listed() == [None, "warn"]
    deployment.storage.put(first, content)
    deployment.storage.discard(second)
    assert listed() == ["warn", "warn"]
