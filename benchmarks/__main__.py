"""python -m benchmarks [SUITE or SUITE.BENCHMARK ...]"""

import importlib
import sys

SUITES = (
    "grid",
    "training",
    "scoring",
    "serving",
    "bulk",
    "monitoring",
    "jobs",
    "queries",
    "accuracy",
)

print("| Work | Lineal | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
for chosen in sys.argv[1:] or SUITES:
    suite, _, name = chosen.partition(".")
    for benchmark in importlib.import_module(f"benchmarks.{suite}").BENCHMARKS:
        if name in ("", benchmark.__name__):
            for line in benchmark():
                print(line, flush=True)
