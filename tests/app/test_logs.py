import json
import subprocess
import sys

PROGRAM = """
from app import logs
logs.configure("info")
try:
    float("private " + "cell")
except ValueError:
    logs.log.exception("failed", extra=logs.fields(job="job_1"))
"""


def test_a_fault_is_logged_without_the_value_that_caused_it():
    logged = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True).stderr
    line = json.loads(logged)
    assert (line["message"], line["job"], line["error"]) == ("failed", "job_1", "ValueError")
    assert "private cell" not in logged
