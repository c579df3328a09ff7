"""Asks a model about one row in every way that it can be asked, and requires the same answer."""

from json import loads

import polars as pl
import pytest

from core.errors import InputError
from core.exports.document import from_document, to_document
from core.scoring.scorer import Scorer


def answer(model, row, **options):
    scorer = Scorer(model.predictor)
    [alone] = scorer.predict([row], **options)
    imported = Scorer(from_document(loads(to_document(model))).predictor)
    assert imported.predict([row], **options) == [alone]
    scored = scorer.score_frame(pl.DataFrame([row] * 200), **options)
    for other in (scorer.predict([row] * 200, **options)[-1], *scorer.records(scored, 199, 200)):
        assert other.get("warnings") == alone.get("warnings")
        for figure in alone.keys() - {"warnings"}:
            assert other[figure] == pytest.approx(alone[figure])
    return alone


def warnings_of(model, row):
    """Each message by its code. `strict` must refuse the row for them."""
    found = {one["code"]: one["message"] for one in answer(model, row).get("warnings", ())}
    scorer = Scorer(model.predictor)
    for ask in (
        scorer.predict,
        lambda rows, strict: scorer.score_frame(pl.DataFrame(rows), strict=strict),
    ):
        for rows in ([row], [row] * 200) if found else ():
            with pytest.raises(InputError) as refusal:
                ask(rows, strict=True)
            assert refusal.value.faults[0].message in found.values()
    return found
