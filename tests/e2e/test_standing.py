import json
import subprocess

from tests.e2e.harness import LINEAL, PATIENCE, environment, ok


def test_the_api_the_report_and_the_command_line_agree(server, api, name, tmp_path):
    rows = [{"x": i % 11, "y": (y := i % 11 * 3 + i * 7 % 5), "copy": 2 * y} for i in range(100)]
    (tmp_path / "leak.json").write_text(json.dumps(rows))
    train = [LINEAL, "train", "leak.json", "--target", "y", "--type", "ridge", "--name", name]
    printed = subprocess.check_output(
        train, cwd=tmp_path, env=environment({"url": server.url}), text=True, timeout=PATIENCE
    )

    standing = ok(api.get(f"/models/{name}"))["standing"]
    assert standing["verdict"] == "fail" and "failed check" in standing["reason"]
    assert f"Verdict: fail. {standing['reason']}." in printed
    report = api.get(f"/models/{name}/report").text
    assert 'class="verdict fail"' in report and standing["reason"] in report
