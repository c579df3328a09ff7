"""Long and short batches agree about any cell, though a long one is added up by columns."""

import numpy as np
import pytest

from core.errors import InputError
from tests.core.helpers import NO_VALIDATION, fit, predict, records
from tests.rounding import up_to_rounding

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "amount": RANDOM.normal(size=150),
    "count": RANDOM.integers(0, 4, 150),
    "colour": RANDOM.choice(["red", "green", "blue"], 150),
    "y": RANDOM.normal(size=150),
}
ROWS = records(COLUMNS)
CELLS = [True, False, 0, 1, 1.0, None, "1", " red", "", [1], {}, 1e300, 10**400, np.nan, np.inf]


@pytest.fixture(scope="module", params=[["amount", "count", "colour"], ["amount"], ["colour"]])
def model(request):
    return fit(COLUMNS, "linear", features=request.param, **NO_VALIDATION)


def first_outcome(model, rows):
    try:
        return predict(model, *rows)[0]
    except InputError as error:
        return error.detail


@pytest.mark.parametrize("column", ["amount", "count", "colour"])
@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: repr(cell)[:8])
def test_any_cell(model, column, cell):
    row = ROWS[0] | {column: cell}
    assert first_outcome(model, [row, *ROWS]) == up_to_rounding(first_outcome(model, [row]))


@pytest.mark.parametrize("row", [{}, [1, 2, 3], "abc", None])
def test_what_is_no_record(model, row):
    assert "In row 0" in first_outcome(model, [row])
    assert first_outcome(model, [row, *ROWS]) == first_outcome(model, [row])
