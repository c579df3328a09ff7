from types import SimpleNamespace

import pytest

from core.audit.standing import judge, standing_of
from core.evaluation.figures import FitVerdict
from tests.core.audit.tables import clean, table
from tests.core.helpers import fit


@pytest.mark.parametrize(
    ("fitted", "converged", "checks", "verdict", "reason"),
    [
        ("good", True, "pass not_applicable", "pass", "Good fit"),
        ("good", True, "pass warn", "warn", "Good fit, with 1 caution"),
        ("good", True, "warn fail warn", "fail", "Good fit, with 1 failed check and 2 cautions"),
        ("good", False, "pass", "fail", "Good fit, with an unfinished descent"),
        ("unknown", True, "pass", "warn", "Fit not judged"),
        ("underfit", True, "", "fail", "Underfit"),
        ("overfit", True, "warn", "fail", "Overfit, with 1 caution"),
    ],
)
def test_the_worst_part_decides(fitted, converged, checks, verdict, reason):
    graded = [SimpleNamespace(verdict=grade) for grade in checks.split()]
    standing = judge(FitVerdict(verdict=fitted, reason=""), converged, graded)
    assert (standing.verdict, standing.reason) == (verdict, reason)


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [({}, "pass"), ({"solver": "batch", "max_epochs": 1, "learning_rate": 0.01}, "fail")],
)
def test_a_model_is_judged_on_its_own_record(settings, verdict):
    model = fit(table(clean(0)), "linear", **settings)
    standing = standing_of(model)
    assert standing.verdict == verdict
    assert ("unfinished" in standing.reason) == bool(settings)
