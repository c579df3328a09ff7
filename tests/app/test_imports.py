import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("lineal.cli", {"app", "httpx", "nanoarrow", "numpy", "pandas", "polars", "rich"}),
        ("app.cli", {"fastapi", "numpy", "polars", "pydantic", "sqlalchemy"}),
        ("app.server", {"duckdb", "numba", "onnx", "pandas", "pyarrow", "scipy"}),
    ],
)
def test_start_up_imports_nothing_heavy(module, heavy):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert heavy & set(loaded) == set()
