"""What must not change a model, for every type and every solver."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from core.artifact import stored
from core.execution import passes
from core.scoring.scorer import Scorer
from tests.core.helpers import NO_VALIDATION, fit, outputs, predict, records, table_of
from tests.core.samples import (
    BAYES,
    LOGISTICS,
    RATES,
    REGRESSIONS,
    mixed,
    name_of,
    with_other_targets_excluded,
)
from tests.rounding import up_to_rounding

LINEAR = REGRESSIONS + LOGISTICS
DESCENTS = [{**s, "solver": mode} for mode in ("batch", "stochastic", "mini_batch") for s in LINEAR]
TUNED = [{"type": "ridge"}, {"type": "lasso"}, {"type": "logistic", "target": "kind"}]
TUNED += [{"type": "poisson", "target": "visits"}]
COLUMNS = mixed()
COLUMNS["c"] = np.where(np.arange(120) % 5 == 0, None, COLUMNS["c"])
ROWS = records(COLUMNS)


class Trained:
    def __init__(self, settings):
        self.settings = with_other_targets_excluded(settings) | NO_VALIDATION
        self.model = self.on(COLUMNS)
        # A cost within a share of the optimum puts the scores within about its square root.
        noisy = settings.get("solver") in ("stochastic", "mini_batch")
        self.tolerance = 0.08 if noisy else 1e-5 if "solver" in settings else 1e-8

    def on(self, data, **more):
        return fit(data, **self.settings | more)

    def assert_predicts_as(self, other, their_rows=ROWS):
        assert_allclose(
            outputs(other, their_rows), outputs(self.model, ROWS), rtol=0, atol=self.tolerance
        )


@pytest.fixture(scope="module", params=LINEAR + RATES + BAYES + DESCENTS + TUNED, ids=name_of)
def trained(request):
    return Trained(request.param)


def test_shifted_and_rescaled_columns(trained):
    moved = COLUMNS | {"a": COLUMNS["a"] * 1e9 + 1.7e12, "b": COLUMNS["b"] * 1e-9 - 1e-4}
    trained.assert_predicts_as(trained.on(moved), records(moved))


def test_shuffled_rows(trained):
    order = np.random.default_rng(1).permutation(120)
    trained.assert_predicts_as(trained.on({name: cells[order] for name, cells in COLUMNS.items()}))


def test_chunk_size_and_chunks_on_disk(trained, monkeypatch):
    monkeypatch.setattr(passes, "KEPT_IN_MEMORY", 4_000)
    monkeypatch.setattr(passes, "_READ_AT_ONCE", 300)
    trained.assert_predicts_as(trained.on(table_of(COLUMNS, chunk_rows=50)))


def test_a_count_of_two_is_a_doubled_row(trained):
    weight = 1 + (np.arange(120) % 3 == 0)
    # Folds of doubled rows are other folds, so λ is held still.
    same = {"lambda_": trained.model.summary.settings.lambda_}
    weighted = trained.on(COLUMNS | {"w": weight}, counts="w", **same)
    doubled = trained.on({name: cells.repeat(weight) for name, cells in COLUMNS.items()}, **same)
    assert_allclose(outputs(weighted, ROWS), outputs(doubled, ROWS), rtol=0, atol=trained.tolerance)
    errors = [[c.std_error or 0 for c in m.summary.coefficients] for m in (weighted, doubled)]
    assert_allclose(*errors, rtol=trained.tolerance)


def test_a_row_scores_the_same_alone_in_a_batch_and_in_a_frame(trained):
    rows = [*ROWS[:20], ROWS[1] | {"colour": "mauve"}, ROWS[2] | {"a": None, "colour": None}]
    batch = predict(trained.model, *rows)
    assert [predict(trained.model, row)[0] for row in rows] == up_to_rounding(batch)
    assert predict(trained.model, *ROWS)[:20] == up_to_rounding(batch[:20])
    explained = predict(trained.model, *rows, explain=True)
    values = [answer["value"] for answer in batch]
    assert [answer["value"] for answer in explained] == up_to_rounding(values)
    assert predict(trained.model, *rows, *ROWS, explain=True)[:22] == up_to_rounding(explained)
    scored = Scorer(trained.model.predictor).score_frame(pl.DataFrame(rows))
    assert_allclose(scored.predicted, outputs(trained.model, rows), rtol=1e-13)
    assert {(one.code, one.field.name): len(one.rows) for one in scored.reading.oddities} == {
        ("unseen_level", "colour"): 1,
        ("missing_value", "a"): 1,
        ("missing_value", "colour"): 1,
    }


def test_saved_and_loaded(trained):
    loaded = stored.load(stored.dump(trained.model))
    assert predict(loaded, *ROWS) == predict(trained.model, *ROWS)
    assert loaded.summary == trained.model.summary


def test_the_same_seed_gives_the_same_model(trained):
    assert predict(trained.on(COLUMNS), *ROWS) == predict(trained.model, *ROWS)


def test_contributions_sum_to_the_score(trained):
    for answer in predict(trained.model, *ROWS[:30], ROWS[0] | {"colour": "mauve"}, explain=True):
        why, score = answer["explanation"], answer["value"]
        if "probabilities" in answer:
            own, other = (
                answer["probabilities"][str(why[key]).lower()] for key in ("class", "against")
            )
            score = np.log(own / other)
        elif why["scale"] == "log":
            score = np.log(score)
        assert why["baseline"] + sum(why["contributions"].values()) == pytest.approx(
            score, abs=1e-9
        )
