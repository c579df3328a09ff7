import json

import pytest

from app.predictions.tally import as_header
from app.web import formats
from core.base import Notice


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        (b"", formats.JSON),
        (b"text/html, */*;q=0.8", formats.JSON),
        (b"*/*, Text/CSV; charset=utf-8", formats.CSV),
        (b"application/json;q=0.5, application/x-parquet", formats.PARQUET),
        (b"application/json, text/csv", formats.JSON),
        (b"text/csv;q=0", None),
        (b"image/png", None),
    ],
)
def test_the_best_liked_type_is_chosen(accept, expected):
    assert formats.answer_type(accept) == expected


def test_the_warnings_header_is_short_and_holds_no_raw_text():
    header = as_header([Notice(code="unseen_level", column="é\r\n", message="x" * 200)] * 100)
    assert len(header) < 4000 and header.isascii() and header.isprintable()
    *shown, last = json.loads(header)
    assert shown[0]["column"] == "é\r\n"
    assert last["message"].startswith(f"{100 - len(shown)} more")
