import io
from types import SimpleNamespace

import polars as pl
import pytest

from app.predictions.bulk.workbook import write_workbook
from core.errors import LimitError


@pytest.mark.parametrize(
    "values", [pl.zeros(2**20, eager=True), ["x" * 40_000]], ids=["rows", "text"]
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, values):
    batch = SimpleNamespace(kept={}, table=lambda: pl.DataFrame({"value": values}))
    with pytest.raises(LimitError, match="1,048,575 rows"):
        write_workbook(io.BytesIO(), [batch], tmp_path)
