"""Any model gets a whole audit, whatever its rows are like."""

import typing

import cloudpickle
import numpy as np
import pytest

from core.artifact.diagnostics import CheckName
from core.audit.drift import drift
from core.errors import LinealError
from core.execution.passes import Chunks, Runner, ThisMachine
from core.fitting.request import check_request
from core.settings import Settings
from tests.core.audit.tables import (
    TYPES,
    awkward,
    by_name,
    checks,
    clean,
    clean_classes,
    curved,
    diagnose,
    table,
)
from tests.core.families.tables import POWERS, policies
from tests.core.helpers import NO_VALIDATION, fit, table_of
from tests.rounding import up_to_rounding


@pytest.mark.parametrize("seed", range(60))
def test_awkward_tables_get_every_check(seed):
    data, settings = awkward(seed)
    try:
        model = fit(data, **settings)
    except LinealError:
        return
    found, request = by_name(model.audit.diagnostics), settings | {"target": "y"}
    assert sorted([*found, "overdispersion"]) == sorted(typing.get_args(CheckName))
    for check in found.values():
        assert check.finding and " nan" not in check.finding and "inf%" not in check.finding
        assert check.verdict not in ("warn", "fail") or check.advice != "Nothing to change."
        check_request(Settings.model_validate(request | check.settings), data.columns, data.rows)
    assert all(column.psi == 0 for column in drift(model, data.frames()).columns)


@pytest.mark.parametrize("settings", [{}, {"solver": "batch"}, {"type": "ridge"}])
def test_a_perfect_fit_has_no_errors_to_check(settings):
    x = np.arange(50.0)
    found = checks({"x": x, "y": 0.1 * x + 3}, **settings)
    for name in ("linearity", "homoscedasticity", "residual_normality", "independence"):
        assert found[name].verdict == "not_applicable" and "exactly" in found[name].finding
    assert "fail" not in [check.verdict for check in found.values()]


def test_more_columns_than_rows():
    x = np.random.default_rng(0).normal(size=(700, 40))
    found = diagnose({f"x{n}": row for n, row in enumerate(x)} | {"y": x[0] + x[1]}, "ridge")
    assert set(found.vif.values()) == {None} and len(found.vif_notes) == 700
    assert by_name(found)["linearity"].verdict == "not_applicable"


def test_a_wide_model_still_has_its_numbers_checked():
    columns = curved(0, 8000)
    shops = np.char.add("shop", np.random.default_rng(1).integers(0, 900, 8000).astype(str))
    found = diagnose(columns | {"shop": shops}, "ridge", lambda_=1e-3)
    assert by_name(found)["linearity"].columns == ["b"]
    assert found.vif["shop"] is None and found.vif["a"] == pytest.approx(1, abs=0.01)


def test_importance_is_the_share_of_absolute_contributions():
    columns = {"a": [-1, 1, -1, 1], "b": [-10, -10, 10, 10], "y": [-4, -2, 2, 4]}
    importance = diagnose(columns).importance
    assert list(importance) == ["b", "a"] and importance["b"] == pytest.approx(0.75)


def test_the_sample_does_not_depend_on_chunks():
    one, many = (diagnose(curved(0, 12_000), chunk_rows=rows) for rows in (65_536, 1_000))
    assert one.sampled_rows == 5_000
    assert one.importance == pytest.approx(many.importance)
    assert [check.advice for check in one.checks] == [check.advice for check in many.checks]


class ThroughPickles(ThisMachine):
    """As on a cluster, work and its results must travel."""

    def run(self, work, items):
        work = cloudpickle.loads(cloudpickle.dumps(work))
        return (cloudpickle.loads(cloudpickle.dumps(work(item))) for item in items)

    def keep(self, chunks):
        return Chunks(list(chunks), machines=self)


@pytest.mark.parametrize("type", TYPES)
def test_every_pass_can_run_elsewhere(type):
    data = table(clean_classes(0) if type in TYPES[3:] else clean(0), chunk_rows=80)
    far = fit(data, type, runner=Runner(machines=ThroughPickles()), **NO_VALIDATION)
    near = fit(data, type, **NO_VALIDATION)
    assert far.audit.diagnostics.model_dump() == up_to_rounding(near.audit.diagnostics)


@pytest.mark.parametrize("type", POWERS)
@pytest.mark.parametrize("strength", [0, "auto"])
def test_every_pass_of_a_rate_model_can_run_elsewhere(type, strength):
    data = table_of(policies(POWERS[type]), chunk_rows=150)
    asked = {"lambda_": strength, "exposure": "years", **NO_VALIDATION}
    far = fit(data, type, runner=Runner(machines=ThroughPickles()), **asked)
    assert far.audit.diagnostics.model_dump() == up_to_rounding(
        fit(data, type, **asked).audit.diagnostics
    )
